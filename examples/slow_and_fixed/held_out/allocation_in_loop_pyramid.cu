// Builds a Gaussian pyramid for each tile of a slide, with cudaMalloc and cudaFree for every level.
// The fixed form takes the levels from the stream-ordered pool, which keeps its memory.
#include <cstdint>
#include <vector>

#include "../example.h"

constexpr int kSide = 8192;
constexpr int kLevels = 4;
constexpr int kRadius = 4;
constexpr int kSteps = 85;

__global__ void blur(const float* image, float* blurred, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  constexpr float kTaps[] = {1, 8, 28, 56, 70, 56, 28, 8, 1};
  float sum = 0;
#pragma unroll
  for (int dy = -kRadius; dy <= kRadius; ++dy) {
    const float* row = image + min(max(y + dy, 0), side - 1) * side;
#pragma unroll
    for (int dx = -kRadius; dx <= kRadius; ++dx) {
      sum += kTaps[dy + kRadius] * kTaps[dx + kRadius] * row[min(max(x + dx, 0), side - 1)];
    }
  }
  blurred[y * side + x] = sum / 65536;
}

__global__ void halve(const float* image, float* half, int half_side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  half[y * half_side + x] = image[4 * y * half_side + 2 * x];
}

static float* NewImage(int side, bool pooled) {
  const size_t bytes = sizeof(float) * side * side;
  float* image = nullptr;
  Check(pooled ? cudaMallocAsync(&image, bytes, 0) : cudaMalloc(&image, bytes));  // The fault.
  return image;
}

static void BuildPyramids(bool fixed) {
  constexpr int kThumbnailSide = kSide >> kLevels;
  constexpr size_t kThumbnailBytes = sizeof(float) * kThumbnailSide * kThumbnailSide;
  if (fixed) {
    cudaMemPool_t pool = nullptr;
    uint64_t kept_bytes = UINT64_MAX;
    Check(cudaDeviceGetDefaultMemPool(&pool, 0));
    Check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
  }
  float* tile = nullptr;
  float* thumbnail = nullptr;
  Check(cudaMalloc(&tile, sizeof(float) * kSide * kSide));
  Check(cudaMemset(tile, 0x3F, sizeof(float) * kSide * kSide));
  Check(cudaMalloc(&thumbnail, kThumbnailBytes));
  const dim3 block(32, 8);
  for (Steps steps(kSteps); steps.Next();) {
    std::vector<float*> images;
    const float* level = tile;
    for (int side = kSide; side > kThumbnailSide; side /= 2) {
      float* blurred = images.emplace_back(NewImage(side, fixed));   // The fault.
      float* half = images.emplace_back(NewImage(side / 2, fixed));  // The fault.
      blur<<<dim3(side / block.x, side / block.y), block>>>(level, blurred, side);
      halve<<<dim3(side / 2 / block.x, side / 2 / block.y), block>>>(blurred, half, side / 2);
      level = half;
    }
    Check(cudaMemcpyAsync(thumbnail, level, kThumbnailBytes, cudaMemcpyDeviceToDevice));
    for (float* image : images) {
      Check(fixed ? cudaFreeAsync(image, 0) : cudaFree(image));  // The fault.
    }
  }
  Check(cudaFree(thumbnail));
  Check(cudaFree(tile));
}

static void Slow() { BuildPyramids(false); }
static void Fixed() { BuildPyramids(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
