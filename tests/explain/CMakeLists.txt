find_package(OpenCL REQUIRED)
add_executable(explain_stall stall.cpp)
target_link_libraries(explain_stall PRIVATE OpenCL::OpenCL)
target_compile_options(explain_stall PRIVATE -g)
set_target_properties(explain_stall PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)

warpglass_test(explain LABEL cli USES wg_export wg_import NEEDS warpglass explain_stall)
