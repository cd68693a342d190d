// A seismic simulation sums the wave's energy with a single block, which uses one multiprocessor.
// The fixed form launches enough blocks to fill the GPU.
#include <utility>

#include "../example.h"

constexpr int kSide = 8192;
constexpr int kCells = kSide * kSide;
constexpr int kTicksPerStep = 10;
constexpr int kSumBlock = 1024;
constexpr int kSteps = 65;

// Overwrites the pressure of the previous tick with that of the next one.
__global__ void propagate(const float* now, float* other, float source) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y;
  if (x == 0 || y == 0 || x == kSide - 1 || y == kSide - 1) return;
  const int i = y * kSide + x;
  const float laplacian = now[i - 1] + now[i + 1] + now[i - kSide] + now[i + kSide] - 4 * now[i];
  const float shot = x == kSide / 2 && y == kSide / 2 ? source : 0.0F;
  other[i] = 2 * now[i] - other[i] + 0.25F * laplacian + shot;
}

__global__ void sum_energy(const float4* pressure, float* energy) {  // The fault.
  const int stride = gridDim.x * blockDim.x;
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCells / 4; i += stride) {  // The fault.
    const float4 p = pressure[i];                                                     // The fault.
    sum += p.x * p.x + p.y * p.y + p.z * p.z + p.w * p.w;
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(0xFFFFFFFF, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(energy, sum);
}

static float* Zeros(size_t count) {
  float* values = nullptr;
  Check(cudaMalloc(&values, count * sizeof(float)));
  Check(cudaMemset(values, 0, count * sizeof(float)));
  return values;
}

static void Simulate(bool fixed) {
  int multiprocessors = 0;
  Check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  const int sum_blocks = fixed ? 4 * multiprocessors : 1;  // The fault.
  float* now = Zeros(kCells);
  float* other = Zeros(kCells);
  float* energies = Zeros(kSteps);
  for (Steps steps(kSteps); steps.Next();) {
    for (int tick = 0; tick < kTicksPerStep; ++tick) {
      propagate<<<dim3(kSide / kBlock, kSide), kBlock>>>(now, other, steps.Index() == 0 ? 1 : 0);
      std::swap(now, other);
    }
    const auto* pressure = reinterpret_cast<const float4*>(now);
    sum_energy<<<sum_blocks, kSumBlock>>>(pressure, energies + steps.Index());  // The fault.
  }
  Check(cudaFree(energies));
  Check(cudaFree(other));
  Check(cudaFree(now));
}

static void Slow() { Simulate(false); }
static void Fixed() { Simulate(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
