if(WARPGLASS_CUDA)
  set(programs ${PROJECT_BINARY_DIR}/tests/programs)
  warpglass_cuda_program(cuda_features programs/features.cu ${programs}
    ${CMAKE_CURRENT_SOURCE_DIR}/programs/twin.cu -ldl)
  warpglass_cuda_program(cuda_lives programs/lives.cu ${programs} -I${PROJECT_SOURCE_DIR}/include)
  warpglass_cuda_program(cuda_blocks programs/blocks.cu ${programs} -I${PROJECT_SOURCE_DIR}/include -ldl)
  warpglass_cuda_program(cuda_own_cupti programs/own_cupti.cu ${programs}
    -I${WARPGLASS_CUPTI_INCLUDE_DIR} -lcupti -ldl
    -Xlinker -rpath=${WARPGLASS_CUPTI_DIR}:/usr/local/cuda/lib64)
  warpglass_cuda_program(cuda_counted programs/counted.cu ${programs} -ldl)
  warpglass_cuda_program(cuda_peers programs/peers.cu ${programs} -ldl)
  warpglass_cuda_program(cuda_stacks programs/stacks.cu ${programs} -g -ldl)
  warpglass_cuda_program(cuda_faults ../inspect/programs/faults.cu ${programs})
  warpglass_cuda_program(cuda_slow_step programs/slow_step.cu ${programs} -g)
  warpglass_cuda_program(cuda_leak programs/leak.cu ${programs} -g)
  set(needs cuda_faults cuda_stacks cuda_counted cuda_own_cupti cuda_features cuda_lives storm
            vector_add_cuda)
  if(WARPGLASS_CUDA_VERSION VERSION_GREATER_EQUAL 13)
    warpglass_cuda_program(cuda_unseen programs/unseen.cu ${programs} -ldl)
    warpglass_cuda_program(cuda_device_launches programs/device_launches.cu ${programs}
      -rdc=true -lcudadevrt)
    warpglass_cuda_program(cuda_running programs/running.cu ${programs} -g -ldl)
    list(APPEND needs cuda_unseen cuda_device_launches cuda_running)
  endif()
  list(APPEND needs cuda_peers cuda_blocks cuda_slow_step cuda_leak)
  list(APPEND needs allocation_in_loop copy_overlap needless_sync pageable_copy tiny_launches)
endif()
warpglass_test(gpu LABEL gpu USES wg_nvidia wg_analysis wg_export NEEDS warpglass ${needs})
