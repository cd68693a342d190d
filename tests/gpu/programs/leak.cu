// Uses the pools of cudaMallocAsync.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include "common.h"

__global__ void Fill(char* block) { block[threadIdx.x] = 1; }
__global__ void Add(char* to, const char* from) { to[threadIdx.x] += from[threadIdx.x]; }

namespace {

// Each step takes two blocks, and gives one back.
void Leak() {
  cudaStream_t stream = NewStream();
  for (int step = 0; step < 200; ++step) {
    char *scratch = nullptr, *result = nullptr;
    CHECK(cudaMallocAsync(&scratch, 64 << 20, stream));
    CHECK(cudaMallocAsync(&result, 8 << 20, stream));  // @leak
    Fill<<<1, 32, 0, stream>>>(scratch);
    Add<<<1, 32, 0, stream>>>(result, scratch);
    CHECK(cudaFreeAsync(scratch, stream));
    CHECK(cudaStreamSynchronize(stream));
  }
}

// Its marks have the bytes that the pools hold, when no block is live.
void Keep() {
  cudaStream_t stream = NewStream();
  cudaMemPool_t pool = nullptr;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  uint64_t threshold = UINT64_MAX;
  CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  const auto use = [&](size_t bytes) {
    char* block = nullptr;
    CHECK(cudaMallocAsync(&block, bytes, stream));
    Fill<<<1, 32, 0, stream>>>(block);
    CHECK(cudaFreeAsync(block, stream));
  };
  const auto mark = [&] {
    CHECK(cudaStreamSynchronize(stream));
    uint64_t of_streams = 0, of_graphs = 0;
    CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &of_streams));
    CHECK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &of_graphs));
    usleep(400'000);  // For a sample of NVML's.
    nvtxMarkA(("kept " + std::to_string(of_streams + of_graphs)).c_str());
  };
  use(1 << 20);
  mark();
  use(size_t{4} << 30);
  mark();
  CHECK(cudaGraphLaunch(Instantiated(Captured(stream, [&] { use(1 << 30); })), stream));
  mark();
  CHECK(cudaMemPoolTrimTo(pool, 0));
  mark();
  CHECK(cudaDeviceGraphMemTrim(0));
  mark();
}

}  // namespace

int main(int argc, char** argv) { return RunCase({{"leak", Leak}, {"keep", Keep}}, argc, argv); }
