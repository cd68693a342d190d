// Kernels with known answers, and six with one planted fault each. A comment names the line that
// `warpglass inspect` must rank first. Each argument is a group to run: known, faults or steps.
#include <cstdio>
#include <cstring>

constexpr int kCount = 1 << 26;
constexpr int kBlock = 256;
constexpr int kBlocks = 4096;

extern "C" __global__ void copy(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i];  // top: copy
}

extern "C" __global__ void gather(const float* in, float* out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[(i * 4099u) & (kCount - 1)];  // top: gather
  out[i] = value * 2;
}

extern "C" __global__ void math(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[i];
  for (int k = 0; k < 256; ++k) value = value * value + 0.5f;  // top: math
  out[i] = value;
}

__device__ __forceinline__ float Step(float value) {
  return value * value + 0.25f;  // top: hot_loop
}

__global__ void hot_loop(const float* in, float* out, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[i];
  for (int k = 0; k < rounds; ++k) {
    value = Step(value);  // call: hot_loop
  }
  out[i] = value;
}

__global__ void bank_conflicts(const float* in, float* out, int rounds) {
  __shared__ float tile[32 * 32];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = threadIdx.x; k < 32 * 32; k += blockDim.x) tile[k] = in[k];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < rounds; ++k) {
    float value = tile[threadIdx.x % 32 * 32 + k % 32];  // top: bank_conflicts
    sum += value;
  }
  out[i] = sum;
}

__global__ void divergence(const float* in, float* out, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[i];
  if (threadIdx.x % 32 < 2) {
    for (int k = 0; k < rounds; ++k) value = value * value + 0.125f;  // top: divergence
  }
  out[i] = value;
}

__global__ void scramble(unsigned* next) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  next[i] = (i * 1664525u + 1013904223u) & (kCount - 1);
}

__global__ void pointer_chase(const unsigned* next, unsigned* out, int rounds) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned at = i;
  for (int k = 0; k < rounds; ++k) {
    at = next[at];  // top: pointer_chase
  }
  out[i] = at;
}

__global__ void contended_atomics(const float* in, float* total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[i];
  value = value * value + 1;
  atomicAdd(total, value);  // top: contended_atomics
}

// Eight full blocks on a multiprocessor leave each thread 32 registers.
__global__ void __launch_bounds__(kBlock, 8) spills(const float* in, float* out, int rounds) {
  constexpr int kLive = 64;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float live[kLive];
#pragma unroll
  for (int k = 0; k < kLive; ++k) live[k] = in[i] + k;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < kLive; ++k) live[k] = live[k] * live[(k + 17) % kLive] + 1;  // top: spills
  }
  float sum = 0;
#pragma unroll
  for (int k = 0; k < kLive; ++k) sum += live[k];
  out[i] = sum;
}

__device__ __noinline__ float Slow(float value, float by) {
  for (int k = 0; k < 16; ++k) value = (value + 3) / by;  // top: caller
  return value;
}

__global__ void caller(const float* in, float* out, float by) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = Slow(in[i], by);
}

// Its n-th launch has n times the blocks of the first.
__global__ void growing(float* out, int rounds) {
  float value = threadIdx.x;
  for (int k = 0; k < rounds; ++k) value = value * value + 0.5f;
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

int main(int argc, char** argv) {
  float *in = nullptr, *out = nullptr;
  unsigned* next = nullptr;
  cudaMalloc(&in, kCount * sizeof(float));
  cudaMalloc(&out, kCount * sizeof(float));
  cudaMalloc(&next, kCount * sizeof(unsigned));
  cudaMemset(in, 0, kCount * sizeof(float));
  for (int word = 1; word < argc; ++word) {
    const auto is = [&](const char* group) { return std::strcmp(argv[word], group) == 0; };
    for (int round = 0; round < 10 && is("known"); ++round) {
      for (auto kernel : {copy, gather, math}) kernel<<<kCount / kBlock, kBlock>>>(in, out);
    }
    if (is("faults")) scramble<<<kCount / kBlock, kBlock>>>(next);
    for (int round = 0; round < 2 && is("faults"); ++round) {
      hot_loop<<<kBlocks, kBlock>>>(in, out, 10'000);
      bank_conflicts<<<kBlocks, kBlock>>>(in, out, 128);
      divergence<<<kBlocks, kBlock>>>(in, out, 10'000);
      pointer_chase<<<kBlocks / 16, kBlock>>>(next, reinterpret_cast<unsigned*>(out), 256);
      contended_atomics<<<kBlocks, kBlock>>>(in, out);
      spills<<<kBlocks, kBlock>>>(in, out, 16);
      caller<<<kBlocks * 8, kBlock>>>(in, out, 7);
    }
    for (int n = 1; n <= 25 && is("steps"); ++n) growing<<<n * 1024, kBlock>>>(out, 1000);
  }
  const cudaError_t status = cudaDeviceSynchronize();
  std::puts(cudaGetErrorName(status));
  return status != cudaSuccess;
}
