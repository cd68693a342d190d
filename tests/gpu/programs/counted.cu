// Kernels whose counters are known from arithmetic.
#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <thread>
#include <vector>

#include "common.h"

constexpr int kCount = 1 << 26;
constexpr size_t kBytes = kCount * sizeof(float);

extern "C" __global__ void copy(const float* in, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i];
}
extern "C" __global__ void gather(const float* in, float* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[(i * 4099u) & (kCount - 1)] * 2;
}
extern "C" __global__ void math(const float* in, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = in[i];
  for (int k = 0; k < 256; ++k) value = value * value + 0.5f;
  out[i] = value;
}

namespace shapes {
template <int kWhich>
__global__ void blocks() {}
}  // namespace shapes
using shapes::blocks;

__global__ void increment(int* count) { ++*count; }

// Each returns once the other has started, as the kernels of a collective do.
__global__ void ncclDevKernel_pair(volatile int* flags, int own) {
  flags[own] = 1;
  while (flags[1 - own] == 0) continue;
}

struct Arrays {
  Arrays() {
    CHECK(cudaMalloc(&in, kBytes));
    CHECK(cudaMalloc(&out, kBytes));
  }
  void Run(void (*kernel)(const float*, float*)) const { kernel<<<kCount / 256, 256>>>(in, out); }

  float *in = nullptr, *out = nullptr;
};

static void Three() {
  const Arrays arrays;
  for (int round = 0; round < 10; ++round) {
    nvtxRangePushA("round");
    for (const auto kernel : {copy, gather, math}) arrays.Run(kernel);
    nvtxRangePop();
  }
}

// Prints the bytes a second that it reads and writes.
static void CopyLoop() {
  const Arrays arrays;
  std::puts("copying");
  std::fflush(stdout);
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> took{};
  double bytes = 0;
  for (; took.count() < 6; took = std::chrono::steady_clock::now() - start) {
    for (int i = 0; i < 100; ++i, bytes += 2 * kBytes) arrays.Run(copy);
    CHECK(cudaDeviceSynchronize());
  }
  std::printf("rate=%.0f\n", bytes / took.count());
}

// Launch n has n blocks.
static void Growing() {
  for (int n = 1; n <= 50; ++n) blocks<0><<<n, 32>>>();
  blocks<1><<<196, 32>>>();
}

static void Increments() {
  int* count = nullptr;
  CHECK(cudaMalloc(&count, sizeof(int)));
  CHECK(cudaMemset(count, 0, sizeof(int)));
  for (int i = 0; i < 100'000; ++i) increment<<<1, 1>>>(count);
  int result = 0;
  CHECK(cudaMemcpy(&result, count, sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(result != 100'000);
}

static void Contexts() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto create = reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(
      dlsym(driver, "cuCtxCreate_v2"));
  const auto use = reinterpret_cast<CUresult (*)(CUcontext)>(dlsym(driver, "cuCtxSetCurrent"));
  const auto destroy = reinterpret_cast<CUresult (*)(CUcontext)>(dlsym(driver, "cuCtxDestroy_v2"));
  CHECK(reinterpret_cast<CUresult (*)(unsigned)>(dlsym(driver, "cuInit"))(0));
  CUcontext first = nullptr, second = nullptr;
  CHECK(create(&first, 0, 0));
  CHECK(create(&second, 0, 0));
  for (int round = 0; round < 2; ++round) {
    nvtxRangePushA("both");
    CHECK(use(first));
    blocks<0><<<11, 32>>>();
    CHECK(use(second));
    blocks<1><<<22, 32>>>();
    nvtxRangePop();
  }
  CHECK(cudaDeviceSynchronize());
  CHECK(destroy(second));
  CHECK(use(first));
  blocks<2><<<33, 32>>>();
}

static void Threads() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([i] {
      for (int n = 0; n < 200; ++n) {
        (i == 0 ? blocks<0> : blocks<1>)<<<i == 0 ? 5 : 7, 32, 0, cudaStreamPerThread>>>();
      }
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

static void Graph() {
  nvtxRangePushA("all");  // Before CUDA starts.
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream));
  blocks<0><<<3, 32, 0, stream>>>();
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  blocks<1><<<10, 32, 0, stream>>>();
  blocks<2><<<20, 32, 0, stream>>>();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&ready, graph, 0));
  for (int i = 0; i < 2; ++i) {
    nvtxRangePushA("replay");
    CHECK(cudaGraphLaunch(ready, stream));
    nvtxRangePop();
  }
  blocks<0><<<3, 32, 0, stream>>>();
  nvtxRangePop();
}

static void Pair() {
  int* flags = nullptr;
  CHECK(cudaMalloc(&flags, 2 * sizeof(int)));
  CHECK(cudaMemset(flags, 0, 2 * sizeof(int)));
  blocks<0><<<3, 32>>>();
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));
  for (int own = 0; own < 2; ++own) ncclDevKernel_pair<<<1, 1, 0, streams[own]>>>(flags, own);
}

int main(int argc, char** argv) {
  const int status = RunCase({{"three", Three},
                              {"copy_loop", CopyLoop},
                              {"growing", Growing},
                              {"blocks", [] { blocks<0><<<196, 256>>>(); }},
                              {"increments", Increments},
                              {"contexts", Contexts},
                              {"threads", Threads},
                              {"graph", Graph},
                              {"pair", Pair}},
                             argc, argv);
  if (status == 0) CHECK(cudaDeviceSynchronize());
  return status;
}
