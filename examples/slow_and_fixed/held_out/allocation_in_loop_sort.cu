// A particle code allocates and frees the buffers for its sort by cell in every step.
// The fixed form allocates them once and reuses them.
#include <cub/device/device_radix_sort.cuh>
#include <optional>

#include "../example.h"

constexpr int kParticles = 1 << 25;
constexpr int kSideBits = 12;
constexpr int kCellBits = 2 * kSideBits;
constexpr int kSteps = 160;

struct SortBuffers {
  SortBuffers() {
    Check(cub::DeviceRadixSort::SortPairs(nullptr, scratch_bytes, cells, sorted_cells, moved, moved,
                                          kParticles, 0, kCellBits));
    Check(cudaMalloc(&cells, kParticles * sizeof(unsigned)));         // The fault.
    Check(cudaMalloc(&sorted_cells, kParticles * sizeof(unsigned)));  // The fault.
    Check(cudaMalloc(&moved, kParticles * sizeof(float2)));           // The fault.
    Check(cudaMalloc(&scratch, scratch_bytes));                       // The fault.
  }
  SortBuffers(const SortBuffers&) = delete;
  ~SortBuffers() {
    Check(cudaFree(scratch));       // The fault.
    Check(cudaFree(moved));         // The fault.
    Check(cudaFree(sorted_cells));  // The fault.
    Check(cudaFree(cells));         // The fault.
  }

  unsigned* cells = nullptr;
  unsigned* sorted_cells = nullptr;
  float2* moved = nullptr;
  void* scratch = nullptr;
  size_t scratch_bytes = 0;
};

__global__ void scatter(float2* positions) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  positions[i] = make_float2(i * 3242174889U * 0x1p-32F, i * 2447445414U * 0x1p-32F);
}

// Moves each particle through a field of vortices on the unit square, and finds its cell.
__global__ void advect(const float2* positions, float2* moved, unsigned* cells) {
  constexpr unsigned kSide = 1U << kSideBits;
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float2 p = positions[i];
  p.x += 0.01F * sinpif(2 * p.y);
  p.y -= 0.01F * sinpif(2 * p.x);
  p = make_float2(p.x - floorf(p.x), p.y - floorf(p.y));
  moved[i] = p;
  cells[i] = unsigned(p.y * kSide) % kSide * kSide + unsigned(p.x * kSide) % kSide;
}

static void Advance(float2* positions, SortBuffers& buffers) {
  advect<<<kParticles / kBlock, kBlock>>>(positions, buffers.moved, buffers.cells);
  Check(cub::DeviceRadixSort::SortPairs(buffers.scratch, buffers.scratch_bytes, buffers.cells,
                                        buffers.sorted_cells, buffers.moved, positions, kParticles,
                                        0, kCellBits));
}

static void Simulate(bool fixed) {
  float2* positions = nullptr;
  Check(cudaMalloc(&positions, kParticles * sizeof(float2)));
  scatter<<<kParticles / kBlock, kBlock>>>(positions);
  std::optional<SortBuffers> reused;
  if (fixed) reused.emplace();
  for (Steps steps(kSteps); steps.Next();) {
    if (fixed) {
      Advance(positions, *reused);
    } else {
      SortBuffers buffers;  // The fault.
      Advance(positions, buffers);
    }  // The fault: the buffers are freed here.
  }
  Check(cudaFree(positions));
}

static void Slow() { Simulate(false); }
static void Fixed() { Simulate(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
