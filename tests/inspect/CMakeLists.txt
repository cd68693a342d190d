set(captures ${CMAKE_CURRENT_BINARY_DIR}/captures)
file(REMOVE_RECURSE ${captures})
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/captures/raw.tar.xz DESTINATION ${captures})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS captures/raw.tar.xz)

if(WARPGLASS_CUDA)
  set(needs mock_program test_cubins)
endif()
warpglass_test(inspect LABEL cli USES wg_record NEEDS warpglass ${needs})
