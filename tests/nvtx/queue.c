// Names the second of two OpenCL queues, and waits for it inside a range.
#define CL_TARGET_OPENCL_VERSION 120
#include <nvtx3/nvToolsExtOpenCL.h>

__attribute__((noinline)) static cl_int Await(cl_command_queue queue) {
  nvtxRangePushA("waiting");
  const cl_int status = clFinish(queue);  // @finish
  nvtxRangePop();
  return status;
}

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  clCreateCommandQueue(context, device, 0, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  nvtxNameClCommandQueueA(queue, "uploads");
  return Await(queue) != CL_SUCCESS;  // @await
}
