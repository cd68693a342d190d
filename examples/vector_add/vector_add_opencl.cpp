// Adds two vectors 50 times. It knows nothing of Warpglass, and asks for no profiling or events:
//   warpglass trace -- build/examples/vector_add_opencl
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdlib>

#include "vector_add.h"

namespace {

constexpr const char* kSource = R"(
kernel void vector_add(global const float* a, global const float* b, global float* sum) {
  const size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
})";

void Check(cl_int status, const char* what) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "vector_add: cannot %s: OpenCL error %d\n", what, status);
  std::exit(1);
}

// A GPU if there is one, else any device.
cl_device_id ChooseDevice() {
  cl_uint count = 0;
  Check(clGetPlatformIDs(0, nullptr, &count), "find an OpenCL driver");
  std::vector<cl_platform_id> platforms(count);
  Check(clGetPlatformIDs(count, platforms.data(), nullptr), "list the OpenCL drivers");
  for (const cl_device_type type : {cl_uint{CL_DEVICE_TYPE_GPU}, cl_uint{CL_DEVICE_TYPE_ALL}}) {
    for (cl_platform_id platform : platforms) {
      cl_device_id device = nullptr;
      if (clGetDeviceIDs(platform, type, 1, &device, nullptr) == CL_SUCCESS) return device;
    }
  }
  Check(CL_DEVICE_NOT_FOUND, "find an OpenCL device");
  return nullptr;
}

}  // namespace

int main() {
  cl_device_id device = ChooseDevice();
  std::array<char, 1024> name{};
  Check(clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr),
        "read the device's name");

  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  Check(status, "create a context");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  Check(status, "create a queue");
  const char* source = kSource;
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &status);
  Check(status, "create the program");
  Check(clBuildProgram(program, 1, &device, nullptr, nullptr, nullptr), "build the program");
  cl_kernel kernel = clCreateKernel(program, "vector_add", &status);
  Check(status, "create the kernel");

  std::array<cl_mem, 3> buffers{};
  for (cl_uint i = 0; i < buffers.size(); ++i) {
    buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, kBytes, nullptr, &status);
    Check(status, "allocate device memory");
    Check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "set an argument");
  }
  for (const int i : {0, 1}) {
    Check(clEnqueueWriteBuffer(queue, buffers[i], CL_TRUE, 0, kBytes, Ramp(i + 1).data(), 0,
                               nullptr, nullptr),
          "copy the input");
  }

  const size_t global_size = kElements;
  const size_t local_size = kBlock;
  for (int i = 0; i < kLaunches; ++i) {
    Check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global_size, &local_size, 0, nullptr,
                                 nullptr),
          "launch the kernel");
  }
  Check(clFinish(queue), "run the kernel");

  std::vector<float> result(kElements);
  Check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, kBytes, result.data(), 0, nullptr,
                            nullptr),
        "copy the result");

  for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return Report(result, name.data());
}
