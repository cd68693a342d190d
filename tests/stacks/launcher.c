// Launches OpenCL kernels for programs in any language. It has no line information, so the lines
// that tests see are its callers'.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>
#include <stdlib.h>
#include <warpglass/warpglass.h>

#define EXPORT __attribute__((visibility("default")))

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernels[4];

static void Check(cl_int status) {
  if (status != CL_SUCCESS) exit(70);
}

EXPORT void set_up(void) {
  cl_platform_id platform;
  cl_device_id device;
  Check(clGetPlatformIDs(1, &platform, NULL));
  Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  const char* source =
      "kernel void a() {} kernel void b() {} kernel void c() {} kernel void d() {}";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  Check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  for (int i = 0; i < 4; ++i) {
    const char name[] = {(char)('a' + i), 0};
    kernels[i] = clCreateKernel(program, name, NULL);
  }
}

// `name` is from 'a' to 'd'.
EXPORT void launch(int name) {
  const size_t size = 1;
  Check(clEnqueueNDRangeKernel(queue, kernels[name - 'a'], 1, NULL, &size, NULL, 0, NULL, NULL));
  Check(clFinish(queue));
}

EXPORT void copy(void) {
  char bytes[64] = {0};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(bytes), NULL, NULL);
  Check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof(bytes), bytes, 0, NULL, NULL));
  Check(clReleaseMemObject(buffer));
}

EXPORT void push(const char* name) { warpglass_push(name); }
EXPORT void pop(void) { warpglass_pop(); }

// As PyTorch's engine: one lasting thread launches while the caller waits.
static pthread_barrier_t turn;
static int wanted;

static void* RunBackward(void* unused) {
  pthread_setname_np(pthread_self(), "pt_autograd_0");
  while (wanted != 0) {
    pthread_barrier_wait(&turn);
    launch(wanted);
    launch(wanted);
    pthread_barrier_wait(&turn);
  }
  return unused;
}

EXPORT void run_backward(int name) {
  const int first = wanted == 0;
  wanted = name;
  if (first) {
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, RunBackward, NULL);
  }
  pthread_barrier_wait(&turn);
  pthread_barrier_wait(&turn);
}
