find_package(OpenCL REQUIRED)
add_executable(opencl_program program.cpp observe.cpp transfers.cpp)
target_link_libraries(opencl_program PRIVATE OpenCL::OpenCL warpglass::sdk Threads::Threads)
target_compile_options(opencl_program PRIVATE -O0)

warpglass_test(opencl LABEL cli
  NEEDS warpglass warpglass_probe warpglass_shim opencl_program vector_add_opencl)
