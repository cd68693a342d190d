// A bilateral filter gives each image of a batch to one block, so 32 blocks share the whole GPU.
// The fixed form splits each image among many blocks.
#include <vector>

#include "example.h"

constexpr int kImages = 32;
constexpr int kSide = 1024;
constexpr int kPixels = kSide * kSide;
constexpr int kRadius = 3;
constexpr int kThreads = 1024;
constexpr int kSteps = 255;

__global__ void __launch_bounds__(kThreads) bilateral(const float* noisy, float* smooth) {
  const float* image = noisy + blockIdx.x * kPixels;
  for (int i = blockIdx.y * blockDim.x + threadIdx.x; i < kPixels; i += gridDim.y * blockDim.x) {
    const float center = image[i];
    float sum = 0;
    float weights = 0;
    for (int dy = -kRadius; dy <= kRadius; ++dy) {
      const float* row = image + min(max(i / kSide + dy, 0), kSide - 1) * kSide;
      for (int dx = -kRadius; dx <= kRadius; ++dx) {
        const float value = row[min(max(i % kSide + dx, 0), kSide - 1)];
        const float difference = value - center;
        const float weight = __expf(-0.1F * (dx * dx + dy * dy) - 20.0F * difference * difference);
        sum += weight * value;
        weights += weight;
      }
    }
    smooth[blockIdx.x * kPixels + i] = sum / weights;
  }
}

static void Filter(bool fixed) {
  constexpr size_t kImageBytes = kPixels * sizeof(float);
  float* noisy = nullptr;
  float* smooth = nullptr;
  Check(cudaMalloc(&noisy, kImages * kImageBytes));
  Check(cudaMalloc(&smooth, kImages * kImageBytes));
  std::vector<float> pattern(kPixels);
  for (int i = 0; i < kPixels; ++i) pattern[i] = static_cast<float>(i * 31 % 251) / 251.0F;
  for (int image = 0; image < kImages; ++image) {
    Check(cudaMemcpy(noisy + image * kPixels, pattern.data(), kImageBytes, cudaMemcpyHostToDevice));
  }
  const dim3 grid(kImages, fixed ? 128 : 1);  // The fault: one block for each image.
  for (Steps steps(kSteps); steps.Next();) {
    bilateral<<<grid, kThreads>>>(noisy, smooth);  // The fault.
  }
  Check(cudaFree(smooth));
  Check(cudaFree(noisy));
}

static void Slow() { Filter(false); }
static void Fixed() { Filter(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
