if(WARPGLASS_CUDA)
  warpglass_cuda_program(storm storm.cu ${PROJECT_BINARY_DIR}/bench)
endif()
