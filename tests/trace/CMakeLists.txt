find_package(OpenCL REQUIRED)
add_executable(job job.cpp)
target_link_libraries(job PRIVATE OpenCL::OpenCL warpglass::sdk Threads::Threads)
target_compile_options(job PRIVATE -O0)
set_target_properties(job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)

warpglass_test(trace LABEL cli USES wg_record NEEDS warpglass job vector_add_opencl)
