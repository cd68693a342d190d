// A reaction-diffusion solver checks for errors with cudaDeviceSynchronize after every launch.
// The fixed form checks only the launch's status, so the next kernel is queued while one runs.
#include <utility>

#include "../example.h"

constexpr int kWidth = 2048;
constexpr int kHeight = 1024;
constexpr int kTicksPerStep = 300;
constexpr int kSteps = 130;
constexpr float kFeed = 0.037F;
constexpr float kKill = 0.06F;

__global__ void seed(float2* cells) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y;
  const bool spot = x % 128 < 12 && y % 128 < 12;
  cells[y * kWidth + x] = spot ? make_float2(0.5F, 0.25F) : make_float2(1, 0);
}

// One tick of the Gray-Scott model, with periodic edges.
__global__ void react(const float2* __restrict__ now, float2* __restrict__ next) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y;
  const auto at = [=](unsigned column, unsigned row) {
    return now[row % kHeight * kWidth + column % kWidth];
  };
  const float2 c = at(x, y), w = at(x - 1, y), e = at(x + 1, y), n = at(x, y - 1), s = at(x, y + 1);
  const float reaction = c.x * c.y * c.y;
  const float du = 0.2F * (w.x + e.x + n.x + s.x - 4 * c.x) - reaction + kFeed * (1 - c.x);
  const float dv = 0.1F * (w.y + e.y + n.y + s.y - 4 * c.y) + reaction - (kFeed + kKill) * c.y;
  next[y * kWidth + x] = make_float2(c.x + du, c.y + dv);
}

static void CheckLaunch(bool wait) {
  Check(cudaGetLastError());
  if (wait) Check(cudaDeviceSynchronize());  // The fault.
}

static void Simulate(bool fixed) {
  float2* now = nullptr;
  float2* next = nullptr;
  Check(cudaMalloc(&now, kWidth * kHeight * sizeof(float2)));
  Check(cudaMalloc(&next, kWidth * kHeight * sizeof(float2)));
  const dim3 grid(kWidth / kBlock, kHeight);
  seed<<<grid, kBlock>>>(now);
  for (Steps steps(kSteps); steps.Next();) {
    for (int tick = 0; tick < kTicksPerStep; ++tick) {
      react<<<grid, kBlock>>>(now, next);
      CheckLaunch(/*wait=*/!fixed);  // The fault.
      std::swap(now, next);
    }
  }
  Check(cudaFree(next));
  Check(cudaFree(now));
}

static void Slow() { Simulate(false); }
static void Fixed() { Simulate(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
