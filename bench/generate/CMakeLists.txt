add_library(trace_generator STATIC job.cpp kernel_catalogue.cpp kineto_json.cpp parallel_job.cpp
  stretch.cpp)
target_include_directories(trace_generator PUBLIC ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(trace_generator PUBLIC wg_store)

add_executable(generate_trace main.cpp)
target_link_libraries(generate_trace PRIVATE trace_generator wg_cli)
set_target_properties(generate_trace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
