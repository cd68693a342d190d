// Launch-bound worst cases for a tracer. Prints microseconds per kernel, the median of 9 rounds.
//   storm launch N | storm graph N | storm threads N      N kernels a round
//   storm kill|exit|segv|fault|hang N                     N kernels, then that ending
//   storm turns launch|graph|threads FLOOR_LIBRARY        turns as ordered; see storm_turns.h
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

#include "storm_turns.h"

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

// One of the three ways to launch. Run returns when its kernels have ended.
class Storm {
 public:
  Storm(const std::string& mode, cudaStream_t stream) : mode_(mode), stream_(stream) {
    if (mode != "threads") return;
    streams_.resize(4);
    for (auto& each : streams_) cudaStreamCreate(&each);
  }

  bool has_threads() const { return !streams_.empty(); }

  void Begin() {
    if (mode_ != "graph") return;
    cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < kNodes; ++i) tiny<<<1, 32, 0, stream_>>>(nullptr);
    cudaStreamEndCapture(stream_, &graph_);
    cudaGraphInstantiate(&exec_, graph_, 0);
  }

  void Run(int count) {
    if (mode_ == "graph") {
      for (int i = 0; i < count / kNodes; ++i) cudaGraphLaunch(exec_, stream_);
      cudaStreamSynchronize(stream_);
    } else if (has_threads()) {
      std::vector<std::thread> threads;
      for (auto each : streams_) threads.emplace_back(Launch, count / 4, each);
      for (auto& thread : threads) thread.join();
    } else {
      Launch(count, stream_);
    }
  }

  // Leaves the GPU idle and no graph, so that CUPTI can be finalised. Returns an error, or null.
  const char* End() {
    cudaDeviceSynchronize();
    if (mode_ == "graph") {
      cudaGraphExecDestroy(exec_);
      cudaGraphDestroy(graph_);
    }
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorName(error);
  }

 private:
  static constexpr int kNodes = 200;

  std::string mode_;
  cudaStream_t stream_;
  std::vector<cudaStream_t> streams_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t exec_ = nullptr;
};

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "launch";
  const int count = argc > 2 ? std::atoi(argv[2]) : 20000;
  cudaStream_t stream;
  if (cudaStreamCreate(&stream) != cudaSuccess) {
    std::fprintf(stderr, "storm: %s\n", cudaGetErrorName(cudaGetLastError()));
    return 2;
  }

  if (mode == "turns" && argc == 4) return ServeTurns(Storm(argv[2], stream), argv[3]);
  if (mode == "launch" || mode == "threads" || mode == "graph") {
    Storm storm(mode, stream);
    storm.Begin();
    return Measure(count, [&] { storm.Run(count); });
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
