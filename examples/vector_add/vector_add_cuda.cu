// Adds two vectors 50 times. It knows nothing of Warpglass:
//   warpglass trace -- build/examples/vector_add_cuda
#include <cuda_runtime.h>

#include <cstdlib>

#include "vector_add.h"

// With C linkage, the kernel has the same name as in the OpenCL version.
extern "C" __global__ void vector_add(const float* a, const float* b, float* sum) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  sum[i] = a[i] + b[i];
}

static void Check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "vector_add: cannot %s: %s\n", what, cudaGetErrorString(status));
  std::exit(1);
}

static float* Allocate() {
  float* memory = nullptr;
  Check(cudaMalloc(&memory, kBytes), "allocate device memory");
  return memory;
}

int main() {
  cudaDeviceProp device;
  Check(cudaGetDeviceProperties(&device, 0), "find a CUDA device");

  float* a = Allocate();
  float* b = Allocate();
  float* sum = Allocate();
  Check(cudaMemcpy(a, Ramp(1).data(), kBytes, cudaMemcpyHostToDevice), "copy the input");
  Check(cudaMemcpy(b, Ramp(2).data(), kBytes, cudaMemcpyHostToDevice), "copy the input");

  for (int i = 0; i < kLaunches; ++i) vector_add<<<kElements / kBlock, kBlock>>>(a, b, sum);
  Check(cudaGetLastError(), "launch the kernel");
  Check(cudaDeviceSynchronize(), "run the kernel");

  std::vector<float> result(kElements);
  Check(cudaMemcpy(result.data(), sum, kBytes, cudaMemcpyDeviceToHost), "copy the result");
  for (float* memory : {a, b, sum}) Check(cudaFree(memory), "free device memory");
  return Report(result, device.name);
}
