// The program of docs/tutorial.md: heat spreads along a rod. It has one needless wait.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <warpglass/warpglass.h>

enum { kCells = 1 << 19, kSteps = 500 };

static const char* source =
    "kernel void diffuse(global const float* before, global float* after, float heater) {"
    "  const size_t i = get_global_id(0), last = get_global_size(0) - 1;"
    "  const float left = i == 0 ? heater : before[i - 1], right = before[min(i + 1, last)];"
    "  after[i] = (left + 2 * before[i] + right) / 4;"
    "}";

static void Check(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "heat: OpenCL error %d\n", status);
  exit(1);
}

// Stands for any host work that does not need the last result, such as reading the next input.
static float ReadHeater(int step) {
  usleep(700);
  return 100.0F + (float)(step % 10);
}

static void Simulate(cl_command_queue queue, cl_kernel diffuse, const cl_mem rods[2]) {
  WARPGLASS_SCOPE("simulate");
  const size_t cells = kCells;
  for (int step = 0; step < kSteps; ++step) {
    const float heater = ReadHeater(step);
    Check(clSetKernelArg(diffuse, 0, sizeof(cl_mem), &rods[step % 2]));
    Check(clSetKernelArg(diffuse, 1, sizeof(cl_mem), &rods[1 - step % 2]));
    Check(clSetKernelArg(diffuse, 2, sizeof(heater), &heater));
    Check(clEnqueueNDRangeKernel(queue, diffuse, 1, NULL, &cells, NULL, 0, NULL, NULL));
    Check(clFinish(queue));
  }
  float temperature = 0;
  Check(clEnqueueReadBuffer(queue, rods[kSteps % 2], CL_TRUE, 0, sizeof(temperature), &temperature,
                            0, NULL, NULL));
  printf("After %d steps the first cell is at %.2f degrees.\n", kSteps, temperature);
}

// One core of the CPU plays the GPU, so that the run looks alike on every machine.
static cl_device_id CpuDevice(void) {
  setenv("POCL_MAX_PTHREAD_COUNT", "1", 0);
  cl_platform_id platforms[8] = {0};
  clGetPlatformIDs(8, platforms, NULL);
  for (int i = 0; i < 8 && platforms[i] != NULL; ++i) {
    cl_device_id device = NULL;
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS) {
      return device;
    }
  }
  fprintf(stderr, "heat: no OpenCL driver for the CPU. Install PoCL (pocl-opencl-icd).\n");
  exit(1);
}

int main(void) {
  cl_device_id device = CpuDevice();
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  Check(status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  Check(status);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  Check(status);
  Check(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
  cl_kernel diffuse = clCreateKernel(program, "diffuse", &status);
  Check(status);

  static float cold[kCells];
  cl_mem rods[2];
  for (int i = 0; i < 2; ++i) {
    rods[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(cold), cold, &status);
    Check(status);
  }
  Simulate(queue, diffuse, rods);
  return 0;
}
