add_library(sdk_library SHARED library.c)
target_link_libraries(sdk_library PRIVATE warpglass::sdk)
set_target_properties(sdk_library PROPERTIES C_VISIBILITY_PRESET hidden)
add_library(sdk_fake_cuda MODULE fake_cuda.c)
set_target_properties(sdk_fake_cuda PROPERTIES OUTPUT_NAME cuda)

add_executable(sdk_program program.cpp)
target_link_libraries(sdk_program PRIVATE sdk_library warpglass::sdk Threads::Threads)
target_compile_options(sdk_program PRIVATE -O0)

warpglass_test(sdk LABEL cli NEEDS warpglass warpglass_probe warpglass_shim sdk_program sdk_fake_cuda)
