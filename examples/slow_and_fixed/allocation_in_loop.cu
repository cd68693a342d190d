// Each step allocates its scratch buffer and frees it again.
#include "example.h"

constexpr int kElements = 8 << 20;
constexpr size_t kBytes = kElements * sizeof(float);
constexpr int kSteps = 200;

static void Step(float* scratch) {
  Check(cudaMemsetAsync(scratch, 0, kBytes));
  relax<<<kElements / kBlock, kBlock>>>(scratch, 500);
}

static void Slow() {
  for (int step = 0; step < kSteps; ++step) {
    float* scratch = nullptr;
    Check(cudaMalloc(&scratch, kBytes));  // The fault.
    Step(scratch);
    Check(cudaFree(scratch));
  }
}

static void Fixed() {
  float* scratch = nullptr;
  Check(cudaMalloc(&scratch, kBytes));
  for (int step = 0; step < kSteps; ++step) Step(scratch);
  Check(cudaFree(scratch));
}

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
