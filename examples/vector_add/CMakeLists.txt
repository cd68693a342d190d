set(output_dir ${PROJECT_BINARY_DIR}/examples)

find_package(OpenCL REQUIRED)
add_executable(vector_add_opencl vector_add_opencl.cpp)
target_link_libraries(vector_add_opencl PRIVATE OpenCL::OpenCL)
set_target_properties(vector_add_opencl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${output_dir})

if(WARPGLASS_CUDA)
  warpglass_cuda_program(vector_add_cuda vector_add_cuda.cu ${output_dir})
endif()
