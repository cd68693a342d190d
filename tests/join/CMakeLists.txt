add_executable(join_job job.cpp)
target_link_libraries(join_job PRIVATE warpglass::sdk Threads::Threads)
target_compile_options(join_job PRIVATE -O0)
set_target_properties(join_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)

warpglass_test(join LABEL cli NEEDS warpglass warpglass_probe warpglass_shim join_job)
