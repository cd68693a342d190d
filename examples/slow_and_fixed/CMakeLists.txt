if(WARPGLASS_CUDA)
  foreach(name allocation_in_loop copy_overlap needless_sync pageable_copy tiny_launches)
    # -g lets `trace --stacks` name the host's lines.
    warpglass_cuda_program(${name} ${name}.cu ${PROJECT_BINARY_DIR}/examples -g)
  endforeach()
endif()
