add_executable(attach_target target.cpp)
target_link_libraries(attach_target PRIVATE Threads::Threads)
add_library(attach_library MODULE library.cpp)
add_executable(attach_static_target static_target.cpp)
target_include_directories(attach_static_target PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(attach_static_target PRIVATE -fno-stack-protector)
target_link_options(attach_static_target PRIVATE -static -nostdlib)

# They stand for a user's job, which has glibc's own malloc and dlopen.
set(job attach_target attach_library attach_static_target)
foreach(target IN LISTS job)
  target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()

warpglass_test(attach NEEDS ${job})
