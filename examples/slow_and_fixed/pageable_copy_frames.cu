// Renders 4K frames of a fractal and downloads each into a std::vector, which the driver has to
// fill through a staging buffer. The fixed form downloads into pinned memory.
#include <algorithm>
#include <vector>

#include "example.h"

constexpr int kWidth = 3840;
constexpr int kHeight = 2160;
constexpr int kPixels = kWidth * kHeight;
constexpr size_t kFrameBytes = kPixels * sizeof(float);
constexpr int kMaxIterations = 1024;
constexpr int kSteps = 255;

__global__ void render(float* frame, float pixel_size, float exposure) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const float c_real = (x - kWidth / 2) * pixel_size - 0.75F;
  const float c_imaginary = (y - kHeight / 2) * pixel_size;
  float real = 0;
  float imaginary = 0;
  int count = 0;
  for (; count < kMaxIterations && real * real + imaginary * imaginary < 4.0F; ++count) {
    const float next_real = real * real - imaginary * imaginary + c_real;
    imaginary = 2.0F * real * imaginary + c_imaginary;
    real = next_real;
  }
  frame[y * kWidth + x] = exposure * count;
}

// The host sets each frame's exposure from the middle row of the one before.
static void Animate(float* host_frame) {
  float* frame = nullptr;
  Check(cudaMalloc(&frame, kFrameBytes));
  float exposure = 1;
  for (Steps steps(kSteps); steps.Next();) {
    const float pixel_size = (3.5F - 0.001F * steps.Index()) / kWidth;
    render<<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(frame, pixel_size, exposure);
    Check(cudaMemcpy(host_frame, frame, kFrameBytes, cudaMemcpyDeviceToHost));  // The fault.
    const float* row = host_frame + kHeight / 2 * kWidth;
    exposure /= *std::max_element(row, row + kWidth);
  }
  Check(cudaFree(frame));
}

static void Slow() {
  std::vector<float> host_frame(kPixels);  // The fault: pageable memory.
  Animate(host_frame.data());
}

static void Fixed() {
  float* host_frame = nullptr;
  Check(cudaMallocHost(&host_frame, kFrameBytes));
  Animate(host_frame);
  Check(cudaFreeHost(host_frame));
}

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
