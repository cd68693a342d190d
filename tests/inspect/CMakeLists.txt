if(WARPGLASS_CUDA)
  set(needs mock_program test_cubins)
endif()
warpglass_test(inspect LABEL cli USES wg_symbols wg_wire NEEDS warpglass ${needs})
