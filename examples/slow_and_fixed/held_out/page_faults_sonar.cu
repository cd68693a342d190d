// A matched filter reads sonar pings from managed memory, whose pages reach the GPU by faulting.
// The fixed form prefetches the next ping with cudaMemPrefetchAsync while it filters this one.
#include <cmath>

#include "../example.h"

constexpr int kSamples = 1 << 22;
constexpr size_t kPingBytes = kSamples * sizeof(float);
constexpr int kTaps = 2048;
constexpr int kLags = kSamples - kTaps;
constexpr int kSteps = 45;

__constant__ float chirp[kTaps];

__global__ void correlate(const float* __restrict__ ping, float* echoes) {  // The fault.
  const int lag = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll 16
  for (int tap = 0; tap < kTaps; ++tap) sum += chirp[tap] * ping[lag + tap];  // The fault.
  echoes[lag] += sum * sum;
}

// Stands for reading a file of one ping per step.
static float* LoadRecording() {
  float* recording = nullptr;
  Check(cudaMallocManaged(&recording, kSteps * kPingBytes));  // The fault.
  for (int i = 0; i < kSamples; ++i) recording[i] = float(i % 251) / 125 - 1;
  for (int ping = 1; ping < kSteps; ++ping) {
    std::memcpy(recording + ping * kSamples, recording, kPingBytes);
  }
  return recording;
}

static void Prefetch(const float* ping, cudaStream_t stream) {
#if CUDART_VERSION >= 13000
  const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
  Check(cudaMemPrefetchAsync(ping, kPingBytes, gpu, 0, stream));
#else
  Check(cudaMemPrefetchAsync(ping, kPingBytes, 0, stream));
#endif
}

static void Filter(bool fixed) {
  float taps[kTaps];
  for (int tap = 0; tap < kTaps; ++tap) taps[tap] = std::sin(2e-4F * tap * tap);
  Check(cudaMemcpyToSymbol(chirp, taps, sizeof(taps)));
  float* recording = LoadRecording();
  float* echoes = nullptr;
  Check(cudaMalloc(&echoes, kLags * sizeof(float)));
  Check(cudaMemset(echoes, 0, kLags * sizeof(float)));
  cudaStream_t prefetches = nullptr;
  cudaEvent_t arrived = nullptr;
  Check(cudaStreamCreateWithFlags(&prefetches, cudaStreamNonBlocking));
  Check(cudaEventCreateWithFlags(&arrived, cudaEventDisableTiming));
  if (fixed) Prefetch(recording, prefetches);
  for (Steps steps(kSteps); steps.Next();) {
    const float* ping = recording + steps.Index() * kSamples;
    if (fixed) {
      Check(cudaEventRecord(arrived, prefetches));
      Check(cudaStreamWaitEvent(nullptr, arrived));
    }
    correlate<<<kLags / kBlock, kBlock>>>(ping, echoes);  // The fault.
    if (fixed && steps.Index() + 1 < kSteps) Prefetch(ping + kSamples, prefetches);
  }
  Check(cudaEventDestroy(arrived));
  Check(cudaStreamDestroy(prefetches));
  Check(cudaFree(echoes));
  Check(cudaFree(recording));
}

static void Slow() { Filter(false); }
static void Fixed() { Filter(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
