// A particle simulation keeps its cross sections in managed memory. The host reads them to check a
// few results, which takes the pages from the GPU, and the next kernel faults them back. The fixed
// form advises that the table is mostly read, so that each side keeps a copy.
#include <cmath>

#include "example.h"

constexpr int kTableBits = 22;
constexpr int kEntries = 1 << kTableBits;
constexpr int kParticles = 1 << 20;
constexpr int kCollisions = 512;
constexpr int kChecked = 2;
constexpr int kSteps = 65;

__host__ __device__ float Track(const float* table, unsigned particle, unsigned batch) {
  unsigned state = (batch * kParticles + particle) * 2654435761U;
  float dose = 0;
  for (int collision = 0; collision < kCollisions; ++collision) {
    state = state * 1664525U + 1013904223U;
    dose += table[state >> (32 - kTableBits)];  // The fault: both sides read these pages.
  }
  return dose;
}

__global__ void transport(const float* table, float* doses, unsigned batch) {
  const unsigned particle = blockIdx.x * blockDim.x + threadIdx.x;
  doses[particle] = Track(table, particle, batch);
}

static void Simulate(bool fixed) {
  constexpr size_t kTableBytes = kEntries * sizeof(float);
  float* table = nullptr;
  float* doses = nullptr;
  float* sample = nullptr;
  Check(cudaMallocManaged(&table, kTableBytes));  // The fault: no advice follows.
  Check(cudaMalloc(&doses, kParticles * sizeof(float)));
  Check(cudaMallocHost(&sample, kChecked * sizeof(float)));
  for (int i = 0; i < kEntries; ++i) table[i] = 1.0F / static_cast<float>(1 + i % 97);
  if (fixed) {
    const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    Check(cudaMemAdvise(table, kTableBytes, cudaMemAdviseSetReadMostly, gpu));
    Check(cudaMemPrefetchAsync(table, kTableBytes, gpu, 0));
  }
  for (Steps steps(kSteps); steps.Next();) {
    transport<<<kParticles / kBlock, kBlock>>>(table, doses, steps.Index());  // The fault.
    Check(cudaMemcpy(sample, doses, kChecked * sizeof(float), cudaMemcpyDeviceToHost));
    for (int particle = 0; particle < kChecked; ++particle) {
      const float expected = Track(table, particle, steps.Index());  // The fault.
      if (std::fabs(sample[particle] - expected) > 1e-3F * expected) {
        std::fprintf(stderr, "Particle %d differs from the host's result.\n", particle);
        std::exit(1);
      }
    }
  }
  Check(cudaFreeHost(sample));
  Check(cudaFree(doses));
  Check(cudaFree(table));
}

static void Slow() { Simulate(false); }
static void Fixed() { Simulate(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
