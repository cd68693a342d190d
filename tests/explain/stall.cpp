// A loop that leaves the device idle while the host sleeps.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <unistd.h>

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const char* source = "kernel void tick() {}";
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  if (clBuildProgram(program, 1, &device, nullptr, nullptr, nullptr) != CL_SUCCESS) return 1;
  cl_kernel kernel = clCreateKernel(program, "tick", nullptr);
  const size_t one = 1;
  for (int step = 0; step < 12; ++step) {
    usleep(50'000);                                                                      // @stall
    clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr);  // @next
    if (clFinish(queue) != CL_SUCCESS) return 1;
  }
  return 0;
}
