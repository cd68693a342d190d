add_executable(stopwatch stopwatch.cpp)
set_target_properties(stopwatch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_options(stopwatch PRIVATE -static-libstdc++ -static-libgcc)
