// Jobs that run until their standard input ends, for Warpglass to come and go. Each checks its own
// results, and prints "ready" and "done".
#include <nvtx3/nvToolsExtCudaRt.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <utility>
#include <vector>

#include "common.h"

// The first is launched directly, and the second in graphs. Each takes 5 µs at least.
__global__ void count(unsigned long long* launches) {
  SpinNs(5000);
  ++*launches;
}
__global__ void count_in_graph(unsigned long long* launches) {
  SpinNs(5000);
  ++*launches;
}
__global__ void long_one() { SpinNs(200'000); }
__global__ void await(const volatile int* flag) {
  while (*flag == 0) continue;
}
__global__ void set(int* flag, int value) { *flag = value; }
__global__ void loop_body(cudaGraphConditionalHandle again) {
  static unsigned passes;
  if (++passes % 10 == 0) cudaGraphSetConditional(again, 0);
}

namespace {

std::atomic<bool> done = false;

cudaStream_t OwnStream() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void Repeat(const std::vector<std::function<void()>>& steps) {
  std::vector<std::thread> threads;
  for (const auto& step : steps) {
    threads.emplace_back([&step] {
      while (!done) step();
    });
  }
  std::puts("ready");
  std::fflush(stdout);
  // For each line, it prints how much of the GPU's memory is free.
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) == 1;) {
    size_t free = 0, total = 0;
    CHECK(cudaMemGetInfo(&free, &total));
    std::printf("%zu\n", free);
    std::fflush(stdout);
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
  std::puts("done");
}

// Half of them pause between steps, so that some call begins at every stage of a switch.
void Threads(int how_many) {
  std::vector<std::function<void()>> steps;
  for (int i = 0; i < how_many; ++i) {
    const cudaStream_t stream = OwnStream();
    if (i == 0) nvtxNameCudaStreamA(stream, "first");
    unsigned long long* launches = nullptr;
    CHECK(cudaMalloc(&launches, sizeof(*launches)));
    CHECK(cudaMemsetAsync(launches, 0, sizeof(*launches), stream));
    count<<<1, 1, 0, stream>>>(launches);
    const cudaGraphExec_t graph = Instantiated(Captured(stream, [&] {
      for (int k = 0; k < 2; ++k) count_in_graph<<<1, 1, 0, stream>>>(launches);  // @node
    }));
    steps.emplace_back([=, expected = 1ULL, seed = static_cast<unsigned>(i)]() mutable {
      if (i % 2 == 1) usleep(rand_r(&seed) % 20'000);
      for (int k = 0, device = 0; k < 20; ++k) {
        CHECK(cudaGetDevice(&device));
        count<<<1, 1, 0, stream>>>(launches);
      }
      CHECK(cudaGraphLaunch(graph, stream));
      unsigned long long seen = 0;
      CHECK(cudaMemcpyAsync(&seen, launches, sizeof(seen), cudaMemcpyDeviceToHost, stream));
      CHECK(cudaStreamSynchronize(stream));
      CHECK(seen != (expected += 22));
    });
  }
  Repeat(steps);
}

// It never waits, so its thread is nearly always inside a launch, for room in the queue.
void FullQueue() {
  const cudaStream_t stream = OwnStream();
  Repeat({[=] { long_one<<<1, 1, 0, stream>>>(); }});
  CHECK(cudaStreamSynchronize(stream));
}

// The GPU is never idle: each kernel waits for a launch that comes later.
void WaitsForItself() {
  const cudaStream_t streams[] = {OwnStream(), OwnStream(), OwnStream()};
  int* flags = nullptr;
  CHECK(cudaMalloc(&flags, 2 * sizeof(int)));
  set<<<1, 1, 0, streams[0]>>>(flags, 1);  // Loading a kernel would wait for the GPU too.
  await<<<1, 1, 0, streams[0]>>>(flags);
  int turn = 0;
  const auto hand_over = [&](bool goes_on) {
    const int next = 1 - turn;
    if (goes_on) {
      set<<<1, 1, 0, streams[2]>>>(flags + next, 0);
      CHECK(cudaStreamSynchronize(streams[2]));
      await<<<1, 1, 0, streams[next]>>>(flags + next);
    }
    usleep(1000);
    set<<<1, 1, 0, streams[2]>>>(flags + turn, 1);
    CHECK(cudaStreamSynchronize(streams[std::exchange(turn, next)]));
  };
  Repeat({[&] { hand_over(true); }});
  hand_over(false);
}

// Half of the time, a capture is open.
void Captures() {
  const cudaStream_t stream = OwnStream();
  long_one<<<1, 1, 0, stream>>>();
  Repeat({[=] {
    const cudaGraph_t graph = Captured(stream, [=] {
      usleep(3000);
      long_one<<<1, 1, 0, stream>>>();
    });
    const cudaGraphExec_t executable = Instantiated(graph);
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphDestroy(graph));
    usleep(3000);
  }});
}

void Loop() {
  const cudaStream_t stream = OwnStream();
  cudaGraph_t graph;
  CHECK(cudaGraphCreate(&graph, 0));
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional};
  CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node;
  CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
  CHECK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                      cudaStreamCaptureModeGlobal));
  loop_body<<<1, 1, 0, stream>>>(loop.conditional.handle);
  CHECK(cudaStreamEndCapture(stream, nullptr));
  Repeat({[stream, executable = Instantiated(graph)] {
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
    usleep(1000);
  }});
}

}  // namespace

int main(int argc, char** argv) {
  return RunCase({{"threads", [&] { Threads(argc > 2 ? std::atoi(argv[2]) : 8); }},
                  {"full_queue", FullQueue},
                  {"waits_for_itself", WaitsForItself},
                  {"captures", Captures},
                  {"loop", Loop}},
                 argc, argv);
}
