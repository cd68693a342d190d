# One library holds every entry point, so a process that uses CUDA, OpenCL and NVTX connects once.
file(GLOB sources CONFIGURE_DEPENDS *.cpp memory/*.cpp nvtx/*.cpp opencl/*.cpp sdk/*.cpp
  stacks/*.cpp)
add_library(wg_probe OBJECT ${sources})
target_precompile_headers(wg_probe REUSE_FROM library_headers)
add_subdirectory(sdk)
target_link_libraries(wg_probe PUBLIC wg_wire warpglass::sdk)
if(WARPGLASS_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
  # Not all of wg_symbols, whose libraries must stay out of the program.
  target_sources(wg_probe PRIVATE ${cuda_sources}
    ../symbols/cubin/cubin.cpp ../symbols/cubin/polling.cpp)
  target_link_libraries(wg_probe PUBLIC wg_nvidia cuda_headers)
endif()

add_library(warpglass_core MODULE)
target_link_libraries(warpglass_core PRIVATE wg_probe)
# It is never unloaded: its thread, thread destructors and exit handlers outlive any dlclose.
target_link_options(warpglass_core PRIVATE -static-libstdc++ -static-libgcc
  LINKER:-z,nodelete LINKER:-z,defs LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(warpglass_core PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# What programs load. It links nothing, and loads the core: see entry/entry.cpp.
add_library(warpglass_probe MODULE entry/entry.cpp entry/unrecorded.cpp)
target_include_directories(warpglass_probe PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(warpglass_probe PRIVATE WARPGLASS_CORE_NAME="$<TARGET_FILE_NAME:warpglass_core>")
target_compile_options(warpglass_probe PRIVATE # So that the compiler adds no call to a library.
  -O2 -fno-builtin -fno-exceptions -fno-stack-protector -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
target_link_options(warpglass_probe PRIVATE
  -nostdlib -fno-sanitize=all LINKER:-z,nodelete LINKER:-z,defs LINKER:-z,now)
add_dependencies(warpglass_probe warpglass_core)

add_library(warpglass_shim MODULE shim/leaving.c shim/cupti_clients.c shim/unloading.c
  shim/sanitizers.c shim/environment.c shim/graph_makers.c)
target_include_directories(warpglass_shim PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(warpglass_shim PRIVATE _GNU_SOURCE)
# Its dlsym has to end in a jump, in any kind of build.
set_source_files_properties(shim/cupti_clients.c PROPERTIES COMPILE_OPTIONS -O2)
target_compile_options(warpglass_shim PRIVATE -fno-sanitize=all) # It runs before a sanitizer starts.

add_library(warpglass_torch MODULE torch/observer.cpp torch/inputs.cpp torch/callback_lock.cpp
  torch/positions.cpp torch/older_libstdcxx.cpp)
target_link_options(warpglass_torch PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(warpglass_torch PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_dependencies(warpglass_probe warpglass_torch)

set(libraries warpglass_probe warpglass_core warpglass_shim warpglass_torch)
set_target_properties(${libraries} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${WARPGLASS_LIB_DIR})
install(TARGETS ${libraries} LIBRARY DESTINATION lib/warpglass)
