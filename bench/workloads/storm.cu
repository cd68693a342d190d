// Launch-bound worst cases for a tracer. Prints microseconds per kernel, the median of 9 rounds.
//   storm launch N | storm graph N | storm threads N      N kernels a round
//   storm kill|exit|segv|fault|hang N                     N kernels, then that ending
#include <cuda_runtime.h>
#include <signal.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

__global__ void tiny(int* out) {
  if (out != nullptr && threadIdx.x == 1000) *out = 1;
}
__global__ void bad_write(int* out) { out[threadIdx.x] = 1; }
__global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {
  }
}

static void Launch(int count, cudaStream_t stream) {
  for (int i = 0; i < count; ++i) tiny<<<1, 32, 0, stream>>>(nullptr);
  cudaStreamSynchronize(stream);
}

template <class Round>
static int Measure(int count, Round round) {
  std::vector<double> micros;
  for (int i = 0; i < 10; ++i) {
    auto start = std::chrono::steady_clock::now();
    round();
    std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    if (i > 0) micros.push_back(took.count() / count);
  }
  std::sort(micros.begin(), micros.end());
  std::printf("us_per_kernel=%.3f\n", micros[micros.size() / 2]);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "launch";
  const int count = argc > 2 ? std::atoi(argv[2]) : 20000;
  cudaStream_t stream;
  if (cudaStreamCreate(&stream) != cudaSuccess) return 2;

  if (mode == "launch") return Measure(count, [&] { Launch(count, stream); });
  if (mode == "threads") {
    cudaStream_t streams[4];
    for (auto& each : streams) cudaStreamCreate(&each);
    return Measure(count, [&] {
      std::vector<std::thread> threads;
      for (auto each : streams) threads.emplace_back(Launch, count / 4, each);
      for (auto& thread : threads) thread.join();
    });
  }
  if (mode == "graph") {
    constexpr int kNodes = 200;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < kNodes; ++i) tiny<<<1, 32, 0, stream>>>(nullptr);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    return Measure(count, [&] {
      for (int i = 0; i < count / kNodes; ++i) cudaGraphLaunch(exec, stream);
      cudaStreamSynchronize(stream);
    });
  }

  Launch(count, stream);
  if (mode == "fault") {
    bad_write<<<1, 32, 0, stream>>>(nullptr);
    std::printf("%s\n", cudaGetErrorName(cudaStreamSynchronize(stream)));
    std::fflush(stdout);
    std::abort();
  }
  if (mode == "hang") {  // Killed while it waits on a 3-second kernel.
    spin<<<1, 1, 0, stream>>>(6'000'000'000LL);
    alarm(1);
    cudaStreamSynchronize(stream);
  }
  if (mode == "kill") raise(SIGKILL);
  if (mode == "segv") raise(SIGSEGV);
  _exit(0);
}
