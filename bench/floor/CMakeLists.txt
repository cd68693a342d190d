if(WARPGLASS_CUDA AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_library(floor MODULE floor.cpp)
  target_link_libraries(floor PRIVATE cuda_headers ${WARPGLASS_CUPTI_LIBRARY} Threads::Threads)
  # It is copied to GPU machines, whose CUPTI may be elsewhere and whose libstdc++ may be older.
  target_link_options(floor PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  set_target_properties(floor PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench
    BUILD_RPATH "/usr/local/cuda/lib64;/usr/local/cuda/extras/CUPTI/lib64")
endif()
