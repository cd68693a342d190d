# The programs use the real NVTX headers. Without those, the tests report a skip.
find_path(WARPGLASS_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h
  HINTS ${WARPGLASS_CUDA_INCLUDE_DIR} /usr/local/cuda/include ENV CONDA_PREFIX PATH_SUFFIXES include)
add_library(nvtx_headers INTERFACE)
warpglass_test(nvtx LABEL cli USES nvtx_headers wg_analysis
  NEEDS warpglass warpglass_probe warpglass_shim)

if(WARPGLASS_NVTX_INCLUDE_DIR)
  target_include_directories(nvtx_headers SYSTEM INTERFACE ${WARPGLASS_NVTX_INCLUDE_DIR})
  target_compile_definitions(nvtx_headers INTERFACE WARPGLASS_HAS_NVTX
    WARPGLASS_NVTX_INCLUDE_DIR="${WARPGLASS_NVTX_INCLUDE_DIR}")
  target_link_libraries(nvtx_headers INTERFACE ${CMAKE_DL_LIBS})

  add_library(nvtx_library SHARED library.c)
  target_link_libraries(nvtx_library PRIVATE nvtx_headers)
  add_executable(nvtx_program program.cpp)
  target_link_libraries(nvtx_program PRIVATE nvtx_library nvtx_headers warpglass::sdk Threads::Threads)
  find_package(OpenCL REQUIRED)
  add_executable(nvtx_streams streams.cpp)
  target_link_libraries(nvtx_streams PRIVATE nvtx_headers wg_probe)
  add_executable(nvtx_queue queue.c)
  target_link_libraries(nvtx_queue PRIVATE nvtx_headers OpenCL::OpenCL)
  target_compile_options(nvtx_queue PRIVATE -O2 -g)
  add_dependencies(nvtx_test nvtx_program nvtx_streams nvtx_queue)
endif()

if(EXISTS ${WARPGLASS_NVTX_INCLUDE_DIR}/nvtx3/nvToolsExtSemanticsTime.h)
  target_compile_definitions(nvtx_headers INTERFACE WARPGLASS_HAS_NVTX_PAYLOADS)
  add_executable(nvtx_payloads payloads.cpp)
  target_link_libraries(nvtx_payloads PRIVATE nvtx_headers Threads::Threads)
  add_dependencies(nvtx_test nvtx_payloads)
endif()
