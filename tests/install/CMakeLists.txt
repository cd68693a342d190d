warpglass_test(install NEEDS warpglass vector_add_opencl LABEL cli)
target_compile_definitions(install_test PRIVATE
  CMAKE_COMMAND="${CMAKE_COMMAND}" CPACK_COMMAND="${CMAKE_CPACK_COMMAND}")
