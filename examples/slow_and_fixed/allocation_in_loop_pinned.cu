// Filters a radio signal, and allocates a pinned buffer for each piece that it receives. Pinning
// memory takes longer than the upload and the filter. The fixed form allocates the buffer once.
#include <algorithm>

#include "example.h"

constexpr int kOutputs = 1 << 21;
constexpr int kTaps = 4096;
constexpr int kSamples = kOutputs + kTaps;
constexpr size_t kBytes = kSamples * sizeof(float);
constexpr int kSteps = 110;

__global__ void smooth(const float* samples, float* filtered) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  float weight = 0.002F;
  for (int tap = kTaps; tap > 0; --tap) {
    sum += weight * samples[i + tap];
    weight *= 0.998F;
  }
  filtered[i] = sum;
}

// Stands for the receiver's driver.
static void Receive(float* samples, int piece) { std::fill_n(samples, kSamples, 0.01F * piece); }

static void Filter(bool reuse) {
  float* received = nullptr;
  float* samples = nullptr;
  float* filtered = nullptr;
  cudaEvent_t uploaded = nullptr;
  Check(cudaMalloc(&samples, kBytes));
  Check(cudaMalloc(&filtered, kOutputs * sizeof(float)));
  Check(cudaEventCreateWithFlags(&uploaded, cudaEventDisableTiming));
  if (reuse) Check(cudaMallocHost(&received, kBytes));
  for (Steps steps(kSteps); steps.Next();) {
    if (!reuse) Check(cudaMallocHost(&received, kBytes));  // The fault.
    Receive(received, steps.Index());
    Check(cudaMemcpyAsync(samples, received, kBytes, cudaMemcpyHostToDevice));
    Check(cudaEventRecord(uploaded));
    smooth<<<kOutputs / kBlock, kBlock>>>(samples, filtered);
    Check(cudaEventSynchronize(uploaded));      // Only then may the buffer be freed or refilled.
    if (!reuse) Check(cudaFreeHost(received));  // The fault.
  }
  if (reuse) Check(cudaFreeHost(received));
  Check(cudaEventDestroy(uploaded));
  Check(cudaFree(filtered));
  Check(cudaFree(samples));
}

static void Slow() { Filter(false); }
static void Fixed() { Filter(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
