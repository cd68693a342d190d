// A Jacobi solver asks the GPU after every sweep whether the plate has settled, and the GPU idles
// until the answer is back and the next sweep is launched. The fixed form asks every 100 sweeps.
#include <utility>
#include <vector>

#include "example.h"

constexpr int kSide = 2048;
constexpr size_t kBytes = sizeof(float) * kSide * kSide;
constexpr int kSweepsPerStep = 100;
constexpr int kSteps = 200;
constexpr float kTolerance = 1e-5F;

__global__ void jacobi(const float* from, float* to, int sweep, int* last_change) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y;
  bool changed = false;
  if (x > 0 && y > 0 && x < kSide - 1 && y < kSide - 1) {
    const int i = y * kSide + x;
    const float mean = 0.25F * (from[i - 1] + from[i + 1] + from[i - kSide] + from[i + kSide]);
    changed = fabsf(mean - from[i]) > kTolerance;
    to[i] = mean;
  }
  if (__syncthreads_or(changed) && threadIdx.x == 0) *last_change = sweep;
}

static void Solve(int sweeps_per_check) {
  std::vector<float> plate(kSide, 100.0F);  // The top edge is hot, and the rest starts cold.
  plate.resize(kSide * kSide);
  float* from = nullptr;
  float* to = nullptr;
  for (float** grid : {&from, &to}) {
    Check(cudaMalloc(grid, kBytes));
    Check(cudaMemcpy(*grid, plate.data(), kBytes, cudaMemcpyHostToDevice));
  }
  int* last_change = nullptr;
  int* seen = nullptr;
  Check(cudaMalloc(&last_change, sizeof(int)));
  Check(cudaMallocHost(&seen, sizeof(int)));
  int sweep = 0;
  bool settled = false;
  for (Steps steps(kSteps); steps.Next();) {
    for (int i = 0; i < kSweepsPerStep && !settled; ++i) {
      jacobi<<<dim3(kSide / kBlock, kSide), kBlock>>>(from, to, ++sweep, last_change);
      std::swap(from, to);
      if (sweep % sweeps_per_check != 0) continue;
      Check(cudaMemcpy(seen, last_change, sizeof(int), cudaMemcpyDeviceToHost));  // The fault.
      settled = *seen < sweep;
    }
  }
  Check(cudaFreeHost(seen));
  Check(cudaFree(last_change));
  Check(cudaFree(to));
  Check(cudaFree(from));
}

static void Slow() { Solve(1); }
static void Fixed() { Solve(kSweepsPerStep); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
