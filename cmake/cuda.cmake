# Finds a CUDA toolkit. CMake's own CUDA support is not used: nothing here links CUDA but a few
# one-file programs, and it fails on toolkits that lack libraries which we never need.
#
#   WARPGLASS_CUDA          whether the CUDA parts are built
#   WARPGLASS_CUDA_VERSION  such as 13.0
#   WARPGLASS_CUPTI_DIR     the folder that holds libcupti
#   cuda_headers            a target with the headers of CUDA and CUPTI, and no libraries

# Sets `missing` to what the toolkit lacks, if anything.
function(warpglass_find_cuda missing)
  unset(${missing} PARENT_SCOPE)
  file(GLOB versioned /usr/local/cuda-*)
  list(SORT versioned COMPARE NATURAL ORDER DESCENDING)
  find_program(WARPGLASS_NVCC nvcc
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda ${versioned} /opt/cuda /usr/lib/nvidia-cuda-toolkit
    PATH_SUFFIXES bin)
  if(NOT WARPGLASS_NVCC)
    set(${missing} "nvcc was not found" PARENT_SCOPE)
    return()
  endif()

  execute_process(COMMAND ${WARPGLASS_NVCC} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(NOT banner MATCHES "release (1[23]\\.[0-9]+)")
    set(${missing} "${WARPGLASS_NVCC} is not of CUDA 12 or 13" PARENT_SCOPE)
    return()
  endif()
  set(WARPGLASS_CUDA_VERSION ${CMAKE_MATCH_1} PARENT_SCOPE)

  # Debian's toolkit is in the system's own folders, which are searched after these.
  file(REAL_PATH ${WARPGLASS_NVCC} nvcc)
  cmake_path(GET nvcc PARENT_PATH bin)
  cmake_path(GET bin PARENT_PATH root)
  file(GLOB targets ${root}/targets/*)
  set(roots ${root} ${root}/extras/CUPTI ${targets})
  find_path(WARPGLASS_CUDA_INCLUDE_DIR cuda_runtime_api.h HINTS ${roots} PATH_SUFFIXES include)
  find_path(WARPGLASS_CUPTI_INCLUDE_DIR cupti.h HINTS ${roots} PATH_SUFFIXES include)
  find_library(WARPGLASS_CUPTI_LIBRARY cupti HINTS ${roots} PATH_SUFFIXES lib64 lib)
  if(NOT (WARPGLASS_CUDA_INCLUDE_DIR AND WARPGLASS_CUPTI_INCLUDE_DIR AND WARPGLASS_CUPTI_LIBRARY))
    set(${missing} "the toolkit of ${WARPGLASS_NVCC} lacks its headers or CUPTI" PARENT_SCOPE)
  endif()
endfunction()

if(NOT WARPGLASS_CUDA)
  message(STATUS "CUDA is left out: WARPGLASS_CUDA is OFF")
  return()
endif()
warpglass_find_cuda(cuda_missing)
set(fetched_nvcc ${WARPGLASS_DEPS_DIR}/cuda/bin/nvcc)
if(cuda_missing AND EXISTS ${fetched_nvcc})
  foreach(found CUDA_INCLUDE_DIR CUPTI_INCLUDE_DIR CUPTI_LIBRARY)
    unset(WARPGLASS_${found} CACHE)
  endforeach()
  set(WARPGLASS_NVCC ${fetched_nvcc} CACHE FILEPATH "" FORCE)
  warpglass_find_cuda(cuda_missing)
endif()
if(cuda_missing)
  message(NOTICE "CUDA is left out: ${cuda_missing}.\n"
                 "  This build traces OpenCL and reads any trace. To trace CUDA, install CUDA 12 or\n"
                 "  13 with CUPTI, set CUDA_HOME if it is in an unusual place, and build again.")
  set(WARPGLASS_CUDA OFF) # Not in the cache, so the next configuration looks again.
  return()
endif()
message(STATUS "CUDA ${WARPGLASS_CUDA_VERSION}: ${WARPGLASS_NVCC}")

if(WARPGLASS_NVCC STREQUAL fetched_nvcc)
  list(APPEND WARPGLASS_NVCC -ccbin ${CMAKE_CXX_COMPILER}) # The machine may have no other.
endif()

# The build tree's probe falls back on this CUPTI. An installed tree has no such link.
cmake_path(GET WARPGLASS_CUPTI_LIBRARY PARENT_PATH WARPGLASS_CUPTI_DIR)
file(CREATE_LINK ${WARPGLASS_CUPTI_DIR} ${WARPGLASS_LIB_DIR}/cupti SYMBOLIC)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE
  ${WARPGLASS_CUDA_INCLUDE_DIR} ${WARPGLASS_CUPTI_INCLUDE_DIR})

# warpglass_cuda_program(NAME SOURCE OUTPUT_DIR [nvcc argument...]) makes the target NAME, which
# builds OUTPUT_DIR/NAME. The program needs only libc and the driver. It holds code for sm_90, and
# PTX that the driver compiles for any other GPU.
function(warpglass_cuda_program name source output_dir)
  cmake_path(ABSOLUTE_PATH source)
  set(oldest 75)
  if(WARPGLASS_CUDA_VERSION VERSION_LESS 13)
    set(oldest 50)
  endif()
  set(program ${output_dir}/${name})
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
  file(MAKE_DIRECTORY ${output_dir})
  add_custom_command(OUTPUT ${program}
    COMMAND ${WARPGLASS_NVCC} -std=c++17 -O2 -lineinfo -cudart static
            -gencode arch=compute_90,code=sm_90
            -gencode arch=compute_${oldest},code=compute_${oldest}
            -Wno-deprecated-gpu-targets -allow-unsupported-compiler
            -Xcompiler -static-libstdc++,-static-libgcc -L${WARPGLASS_CUPTI_DIR}
            -MD -MF ${depfile} -o ${program} ${source} ${ARGN}
    DEPENDS ${source}
    DEPFILE ${depfile}
    COMMENT "Building CUDA program ${name}"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${program})
endfunction()
