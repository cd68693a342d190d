// A radio receiver uploads its channels, filters them and downloads them, all in one stream, so the
// copies and the kernel take turns. The fixed form overlaps them by using several streams.
#include "example.h"

constexpr int kChannels = 512;
constexpr int kSamples = 1 << 16;
constexpr int kTaps = 512;
constexpr int kChunks = 8;
constexpr int kStreams = 4;
constexpr int kSteps = 125;

__constant__ float taps[kTaps];

__global__ void fir_filter(const float* input, float* output) {
  __shared__ float window[kBlock + kTaps];
  const size_t channel_start = static_cast<size_t>(blockIdx.y) * kSamples;
  const int first = blockIdx.x * kBlock;
  for (int i = threadIdx.x; i < kBlock + kTaps; i += kBlock) {
    window[i] = first + i < kSamples ? input[channel_start + first + i] : 0.0F;
  }
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int tap = 0; tap < kTaps; ++tap) sum += taps[tap] * window[threadIdx.x + tap];
  output[channel_start + first + threadIdx.x] = sum;
}

static void Receive(bool fixed) {
  constexpr size_t kValues = static_cast<size_t>(kChannels) * kSamples;
  constexpr size_t kChunkValues = kValues / kChunks;
  constexpr size_t kChunkBytes = kChunkValues * sizeof(float);
  float* received = nullptr;
  float* filtered = nullptr;
  float* input = nullptr;
  float* output = nullptr;
  Check(cudaMallocHost(&received, kValues * sizeof(float)));
  Check(cudaMallocHost(&filtered, kValues * sizeof(float)));
  Check(cudaMalloc(&input, kValues * sizeof(float)));
  Check(cudaMalloc(&output, kValues * sizeof(float)));
  for (size_t i = 0; i < kValues; ++i) received[i] = static_cast<float>(i % 251) / 251;
  float average[kTaps];
  for (float& tap : average) tap = 1.0F / kTaps;
  Check(cudaMemcpyToSymbol(taps, average, sizeof(average)));
  cudaStream_t streams[kStreams];
  for (cudaStream_t& stream : streams) Check(cudaStreamCreate(&stream));
  const dim3 grid(kSamples / kBlock, kChannels / kChunks);
  for (Steps steps(kSteps); steps.Next();) {
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      const cudaStream_t stream = streams[fixed ? chunk % kStreams : 0];  // The fault.
      const size_t at = chunk * kChunkValues;
      Check(cudaMemcpyAsync(input + at, received + at, kChunkBytes,  // The fault.
                            cudaMemcpyHostToDevice, stream));
      fir_filter<<<grid, kBlock, 0, stream>>>(input + at, output + at);
      Check(cudaMemcpyAsync(filtered + at, output + at, kChunkBytes,  // The fault.
                            cudaMemcpyDeviceToHost, stream));
    }
    Check(cudaDeviceSynchronize());  // The block of samples is due before the next one arrives.
  }
  for (cudaStream_t stream : streams) Check(cudaStreamDestroy(stream));
  Check(cudaFree(output));
  Check(cudaFree(input));
  Check(cudaFreeHost(filtered));
  Check(cudaFreeHost(received));
}

static void Slow() { Receive(false); }
static void Fixed() { Receive(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
