// The GPU draws 4K frames in managed memory and the host sums each one, so all the pages fault over
// and back in every step. The fixed form prefetches the frame to the side that uses it next.
#include <cstdint>
#include <numeric>

#include "example.h"

constexpr int kWidth = 3840;
constexpr int kPixels = kWidth * 2160;
constexpr size_t kBytes = kPixels * sizeof(uint32_t);
constexpr int kWaves = 128;
constexpr int kSteps = 40;
constexpr cudaMemLocation kGpu = {cudaMemLocationTypeDevice, 0};
constexpr cudaMemLocation kHost = {cudaMemLocationTypeHost, 0};

static volatile uint32_t checksum = 0;

__global__ void draw_waves(uint32_t* frame, float time) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = i % kWidth * 0.01F;
  const float y = i / kWidth * 0.01F;
  float height = 0;
  for (int wave = 1; wave <= kWaves; ++wave) {
    height += __sinf(x * __cosf(wave) + y * __sinf(wave) + time * wave);
  }
  frame[i] = 0x010101U * static_cast<uint32_t>(127.5F * (1 + height / kWaves));
}

static void Render(bool prefetch) {
  uint32_t* frame = nullptr;
  Check(cudaMallocManaged(&frame, kBytes));  // The fault.
  for (Steps steps(kSteps); steps.Next();) {
    if (prefetch) Check(cudaMemPrefetchAsync(frame, kBytes, kGpu, 0));
    draw_waves<<<kPixels / kBlock, kBlock>>>(frame, steps.Index() / 60.0F);  // The fault.
    if (prefetch) Check(cudaMemPrefetchAsync(frame, kBytes, kHost, 0));
    Check(cudaDeviceSynchronize());
    checksum = std::accumulate(frame, frame + kPixels, 0U);  // The fault.
  }
  Check(cudaFree(frame));
}

static void Slow() { Render(false); }
static void Fixed() { Render(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
