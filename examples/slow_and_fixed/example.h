// What the CUDA examples share. Each has a slow and a fixed form, and knows nothing of Warpglass:
//   warpglass trace --stacks -- build/examples/needless_sync slow
#pragma once

#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

inline void Check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

constexpr int kBlock = 256;

// Stands for any real work: its time grows with the grid and with `rounds`.
extern "C" __global__ void relax(float* values, int rounds) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = values[i];
  for (int round = 0; round < rounds; ++round) value = value * 0.999F + 0.5F;
  values[i] = value;
}

// Runs each form that the arguments name, and prints its time with all that it sets up.
inline int RunForms(int argc, char** argv, void (*slow)(), void (*fixed)()) {
  bool valid = argc > 1;
  for (int i = 1; i < argc; ++i) {
    valid &= std::strcmp(argv[i], "slow") == 0 || std::strcmp(argv[i], "fixed") == 0;
  }
  if (!valid) {
    std::fprintf(stderr, "Usage: %s slow|fixed...\n", argv[0]);
    return 2;
  }
  cudaFuncAttributes attributes;
  Check(cudaFuncGetAttributes(&attributes, relax));  // Starts CUDA and loads the kernel.
  for (int i = 1; i < argc; ++i) {
    const auto start = std::chrono::steady_clock::now();
    (std::strcmp(argv[i], "slow") == 0 ? slow : fixed)();
    Check(cudaGetLastError());
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    std::printf("%s_ms=%.3f\n", argv[i], took.count());
  }
  return 0;
}
