// Counts the gray levels of 16 denoised frames with one block per frame, so most of the GPU idles.
// The fixed form splits each frame among many blocks.
#include <utility>

#include "../example.h"

constexpr int kFrames = 16;
constexpr int kWidth = 4096;
constexpr int kHeight = 2048;
constexpr int kPixels = kWidth * kHeight;
constexpr int kPasses = 4;
constexpr int kLevels = 256;
constexpr int kCountBlock = 512;
constexpr int kSteps = 150;

// Stands for the camera.
__global__ void expose(float* frames, unsigned shot) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned noise = (i ^ (i >> 13) ^ shot) * 2654435761U;
  frames[i] = 0.6F * (i % kWidth) / kWidth + 0.4F * noise * 0x1p-32F;
}

__global__ void denoise(const float* __restrict__ in, float* __restrict__ out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y;
  const int i = blockIdx.z * kPixels + y * kWidth + x;
  const float across = in[i - (x > 0)] + in[i + (x < kWidth - 1)];
  const float down = in[i - (y > 0) * kWidth] + in[i + (y < kHeight - 1) * kWidth];
  out[i] = 0.5F * in[i] + 0.125F * (across + down);
}

__device__ int Level(float gray) { return min(int(gray * kLevels), kLevels - 1); }

__global__ void count_levels(const float4* frames, unsigned* histograms) {  // The fault.
  __shared__ unsigned counts[kLevels];
  if (threadIdx.x < kLevels) counts[threadIdx.x] = 0;
  __syncthreads();
  const float4* frame = frames + blockIdx.y * (kPixels / 4);
  const int stride = gridDim.x * blockDim.x;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kPixels / 4; i += stride) {  // The fault.
    const float4 grays = frame[i];                                                     // The fault.
    atomicAdd(&counts[Level(grays.x)], 1);
    atomicAdd(&counts[Level(grays.y)], 1);
    atomicAdd(&counts[Level(grays.z)], 1);
    atomicAdd(&counts[Level(grays.w)], 1);
  }
  __syncthreads();
  if (threadIdx.x < kLevels) {
    atomicAdd(&histograms[blockIdx.y * kLevels + threadIdx.x], counts[threadIdx.x]);
  }
}

static void Inspect(bool fixed) {
  const dim3 count_grid(fixed ? 128 : 1, kFrames);  // The fault.
  float* frames = nullptr;
  float* spare = nullptr;
  unsigned* histograms = nullptr;
  Check(cudaMalloc(&frames, sizeof(float) * kFrames * kPixels));
  Check(cudaMalloc(&spare, sizeof(float) * kFrames * kPixels));
  Check(cudaMalloc(&histograms, sizeof(unsigned) * kFrames * kLevels));
  Check(cudaMemset(histograms, 0, sizeof(unsigned) * kFrames * kLevels));
  for (Steps steps(kSteps); steps.Next();) {
    expose<<<kFrames * kPixels / kBlock, kBlock>>>(frames, steps.Index());
    for (int pass = 0; pass < kPasses; ++pass) {
      denoise<<<dim3(kWidth / kBlock, kHeight, kFrames), kBlock>>>(frames, spare);
      std::swap(frames, spare);
    }
    const auto* grays = reinterpret_cast<const float4*>(frames);
    count_levels<<<count_grid, kCountBlock>>>(grays, histograms);  // The fault.
  }
  Check(cudaFree(histograms));
  Check(cudaFree(spare));
  Check(cudaFree(frames));
}

static void Slow() { Inspect(false); }
static void Fixed() { Inspect(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
