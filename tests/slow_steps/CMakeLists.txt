find_package(OpenCL REQUIRED)
add_executable(slow_loop slow_loop.cpp)
target_link_libraries(slow_loop PRIVATE OpenCL::OpenCL warpglass::sdk)
target_compile_options(slow_loop PRIVATE -O0 -g)
set_target_properties(slow_loop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)

warpglass_test(slow_steps LABEL cli USES wg_record wg_analysis NEEDS warpglass slow_loop)
