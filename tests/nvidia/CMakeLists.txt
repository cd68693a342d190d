if(NOT WARPGLASS_CUDA)
  warpglass_test(nvidia USES wg_nvidia)
  return()
endif()

# The layouts are checked against our own toolkit's headers and each set that scripts/test fetched.
file(GLOB other_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/build/deps/cupti-*/targets/*/include)
set(checks)
foreach(headers IN LISTS WARPGLASS_CUPTI_INCLUDE_DIR other_headers)
  list(LENGTH checks number)
  add_library(layout_check_${number} OBJECT layout_check.cpp inspect_layout_check.cpp)
  target_include_directories(layout_check_${number} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(layout_check_${number} SYSTEM PRIVATE ${headers} ${WARPGLASS_CUDA_INCLUDE_DIR})
  if(number GREATER 0)
    set_target_properties(layout_check_${number} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
  list(APPEND checks layout_check_${number})
endforeach()

add_custom_command(OUTPUT traits.cubin
  COMMAND ${WARPGLASS_NVCC} -cubin -arch=sm_90 -rdc=true -allow-unsupported-compiler
          -o traits.cubin ${CMAKE_CURRENT_SOURCE_DIR}/traits.cu
  DEPENDS traits.cu VERBATIM)
add_custom_target(traits_cubin DEPENDS traits.cubin)
warpglass_test(nvidia USES wg_probe ${checks} NEEDS traits_cubin)
