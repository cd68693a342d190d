warpglass_component(nvidia APART USES wg_os)
if(WARPGLASS_CUDA)
  target_link_libraries(wg_nvidia PUBLIC cuda_headers)
  target_compile_definitions(wg_nvidia PUBLIC WARPGLASS_CUDA
                                       PRIVATE WARPGLASS_CUPTI_DIR="${WARPGLASS_CUPTI_DIR}")
else()
  set_source_files_properties(cupti.cpp cupti_search.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
