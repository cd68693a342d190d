// Each step takes two blocks from a stream's pool, and gives one back.
#include "common.h"

__global__ void Fill(char* block) { block[threadIdx.x] = 1; }
__global__ void Add(char* to, const char* from) { to[threadIdx.x] += from[threadIdx.x]; }

int main() {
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
  return 0;
}
