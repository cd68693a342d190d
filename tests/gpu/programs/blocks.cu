// A program that records blocks of itself once CUDA is in use, into 0.wg, 1.wg and so on.
#include <cuda.h>
#include <warpglass/warpglass.h>

#include <atomic>
#include <thread>
#include <vector>

#include "common.h"

__global__ void inside(unsigned long long duration_ns) { SpinNs(duration_ns); }
__global__ void outside(unsigned long long duration_ns) { SpinNs(duration_ns); }
__global__ void in_graph() {}
__global__ void count(unsigned long long* launches) { ++*launches; }
__global__ void await(const volatile int* flag) {
  while (*flag == 0) continue;
}

namespace {

void Block(int number, const std::function<void()>& body) {
  const std::string output = std::to_string(number) + ".wg";
  const char* arguments[] = {"--quiet", "--force", nullptr};
  warpglass::Options options;
  options.output = output.c_str();
  options.arguments = arguments;
  CHECK(warpglass::Start(options).status);
  body();
  CHECK(warpglass::Stop().status);
}

// Nothing waits for the GPU, so work is in flight at both ends of each block.
void Three() {
  const cudaStream_t stream = NewStream();
  const cudaGraphExec_t graph = Instantiated(Captured(stream, [&] {
    for (int i = 0; i < 5; ++i) in_graph<<<1, 1, 0, stream>>>();
  }));
  inside<<<1, 1>>>(0);
  for (int number = 0; number < 3; ++number) {
    for (int i = 0; i < 50; ++i) outside<<<1, 1>>>(10'000'000);
    Block(number, [&] {
      for (int i = 0; i < 100 * (number + 1); ++i) inside<<<1, 1>>>(1'000'000);
      CHECK(cudaGraphLaunch(graph, stream));
    });
  }
  CHECK(cudaDeviceSynchronize());
}

// The driver lists no such context, and it is not the current one as the block begins.
void OwnContext() {
  CUcontext context = nullptr;
  CHECK(DRIVER(cuInit)(0));
  CHECK(DriverFunction<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(&context, 0, 0));
  outside<<<1, 1>>>(0);
  CHECK(DRIVER(cuCtxSetCurrent)(nullptr));
  Block(0, [&] {
    CHECK(DRIVER(cuCtxSetCurrent)(context));
    for (int i = 0; i < 100; ++i) inside<<<1, 1>>>(1'000'000);
  });
}

// Eight threads launch all the while, and then check that each has run.
void BesideThreads(int blocks, bool with_graphs) {
  std::atomic<bool> ready = false, done = false;
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    unsigned long long* launches = nullptr;
    CHECK(cudaMalloc(&launches, sizeof(*launches)));
    CHECK(cudaMemsetAsync(launches, 0, sizeof(*launches), stream));
    const auto launch = [=] { count<<<1, 1, 0, stream>>>(launches); };
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    launch();
    CHECK(cudaStreamEndCapture(stream, &graph));
    threads.emplace_back([=, &ready, &done, executable = Instantiated(graph)] {
      while (!ready) std::this_thread::yield();
      for (unsigned long long expected = 21, seen = 0; !done; expected += 21) {
        for (int k = 0; k < (with_graphs ? 20 : 21); ++k) launch();
        if (with_graphs) CHECK(cudaGraphLaunch(executable, stream));
        CHECK(cudaMemcpyAsync(&seen, launches, sizeof(seen), cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(seen != expected);
      }
    });
  }
  // Beside such threads, the driver would hardly ever get to a launch on the default stream.
  const cudaStream_t own = NewStream();
  inside<<<1, 1, 0, own>>>(0);
  outside<<<1, 1, 0, own>>>(0);
  ready = true;
  for (int number = 0; number < blocks; ++number) {
    Block(number, [&] {
      for (int i = 0; i < 50; ++i) inside<<<1, 1, 0, own>>>(0);
    });
    outside<<<1, 1, 0, own>>>(0);
    if (number == 2) std::this_thread::sleep_for(std::chrono::seconds(11));  // Sessions get freed.
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
}

// The graph is launched with kernel records on, then with them off, and then after each block.
void GraphWhilePaused() {
  const cudaStream_t stream = NewStream();
  const cudaGraphExec_t graph =
      Instantiated(Captured(stream, [&] { in_graph<<<1, 1, 0, stream>>>(); }));
  const auto launch = [&] {
    for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
  };
  Block(0, [&] {
    launch();
    warpglass::StopCapture();
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    launch();
  });
  for (int number = 1; number < 3; ++number) {
    launch();
    Block(number, [] {});
  }
  launch();
}

void InACapture() {
  const cudaStream_t stream = NewStream();
  in_graph<<<1, 1, 0, stream>>>();
  const cudaGraphExec_t graph =
      Instantiated(Captured(stream, [&] { Block(0, [&] { in_graph<<<1, 1, 0, stream>>>(); }); }));
  CHECK(cudaGraphLaunch(graph, stream));
  CHECK(cudaDeviceSynchronize());
}

// The kernel ends only after the block.
void BesideAWaitingKernel() {
  int* flag = nullptr;
  CHECK(cudaMallocHost(&flag, sizeof(*flag)));
  *flag = 0;
  Block(0, [&] { await<<<1, 1>>>(flag); });
  *static_cast<volatile int*>(flag) = 1;
  CHECK(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char** argv) {
  return RunCase({{"three", Three},
                  {"own_context", OwnContext},
                  {"beside_threads", [&] { BesideThreads(std::atoi(argv[2]), false); }},
                  {"beside_graphs", [&] { BesideThreads(std::atoi(argv[2]), true); }},
                  {"graph_while_paused", GraphWhilePaused},
                  {"in_a_capture", InACapture},
                  {"beside_a_waiting_kernel", BesideAWaitingKernel}},
                 argc, argv);
}
