// Ways in which a CUDA process forks and ends. The argument names the case.
#include <nvtx3/nvToolsExtCudaRt.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warpglass/warpglass.h>

#include <csignal>
#include <thread>

#include "../../support/close_all.h"
#include "common.h"

__global__ void early() {}
__global__ void late() {}
__global__ void endless() {
  for (const long long start = clock64(); clock64() - start < 4'000'000'000LL;) {
  }
}

namespace {

void Launch(int count) {
  for (int i = 0; i < count; ++i) early<<<1, 32>>>();
}

void LaunchAndWait(int count) {
  Launch(count);
  CHECK(cudaDeviceSynchronize());
}

// Made before CUDA starts, so it is destroyed after every exit handler that CUDA or the probe adds.
struct LastWord {
  ~LastWord() {
    if (!wanted) return;
    late<<<1, 32>>>();
    const bool launched = cudaGetLastError() == cudaSuccess;
    std::printf("%s\n", launched && cudaDeviceSynchronize() == cudaSuccess ? "ran" : "refused");
  }
  bool wanted = false;
} last_word;

void Fork(const std::function<void()>& child) {
  if (fork() != 0) return;
  child();
  std::exit(0);
}

void WaitForChildren() {
  for (int status = 0; wait(&status) > 0;) CHECK(status);
}

const Cases kCases = {
    {"no_sync", [] { Launch(1000), usleep(20'000); }},
    {"exit_while_launching",
     [] {
       LaunchAndWait(1000);
       std::thread([] {
         for (;;) late<<<1, 32, 0, cudaStreamPerThread>>>();
       }).detach();
       usleep(50'000);
       std::exit(3);
     }},
    {"destructor", [] { last_word.wanted = true, LaunchAndWait(1000); }},
    {"reset",
     [] {
       LaunchAndWait(500);
       CHECK(cudaDeviceReset());
       LaunchAndWait(500);
     }},
    {"exec", [] { LaunchAndWait(1000), execlp("true", "true", nullptr); }},
    {"killed_behind_a_long_kernel",
     [] {
       cudaFuncAttributes loaded;
       CHECK(cudaFuncGetAttributes(&loaded, endless));
       CHECK(cudaFuncGetAttributes(&loaded, late));
       Launch(1000);
       endless<<<1, 1>>>();
       late<<<1, 32>>>();
       usleep(200'000);
       std::raise(SIGKILL);
     }},
    {"start_itself",
     [] {
       warpglass::Options options;
       options.output = "own.wg";
       CHECK(warpglass::Start(options).status);
       cudaStream_t stream;
       CHECK(cudaStreamCreate(&stream));
       nvtxNameCudaStreamA(stream, "named");
       {
         WARPGLASS_SCOPE("batch");
         for (int i = 0; i < 100; ++i) early<<<1, 32, 0, stream>>>();
       }
       CHECK(cudaDeviceSynchronize());
       CHECK(warpglass::Stop().status);
       LaunchAndWait(100);
     }},
    {"fork_first",
     [] {
       for (int i = 0; i < 3; ++i) Fork([] { CloseAllButStandardStreams(), LaunchAndWait(100); });
       WaitForChildren();
     }},
    {"fork_later",
     [] {
       LaunchAndWait(500);
       Fork([] {});
       WaitForChildren();
       LaunchAndWait(500);
     }},
};

}  // namespace

int main(int argc, char** argv) { return RunCase(kCases, argc, argv); }
