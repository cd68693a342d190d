if(WARPGLASS_CUDA)
  warpglass_cuda_program(storm storm.cu ${PROJECT_BINARY_DIR}/bench
    -I${PROJECT_SOURCE_DIR}/include -ldl)
endif()

add_executable(ranges ranges.cpp)
target_link_libraries(ranges PRIVATE warpglass::sdk)
set_target_properties(ranges PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
