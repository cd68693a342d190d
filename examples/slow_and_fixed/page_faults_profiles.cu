// The host updates a few user profiles in managed memory and the GPU gathers a few others, so whole
// pages fault back and forth for single rows. The fixed form advises CUDA to keep the table on the
// host and to map it for the GPU.
#include <algorithm>
#include <random>

#include "example.h"

constexpr int kUsers = 1 << 17;
constexpr int kActiveUsers = 1 << 14;
constexpr int kUsersPerBlock = 512;
constexpr int kAds = 1 << 17;
constexpr int kQuads = 16;  // A profile or an ad is a vector of 16 float4.
constexpr int kClicks = 1024;
constexpr int kSteps = 35;

// Copies the profiles of the users who are active in this step, which a hash picks.
__global__ void gather(const float4* profiles, float4* active, unsigned step) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned user = (step * kActiveUsers + i / kQuads) * 2654435761U % kUsers;
  active[i] = profiles[user * kQuads + i % kQuads];  // The fault.
}

// Counts the active users that each ad would appeal to.
__global__ void count_audience(const float4* active, const float4* ads, int* audiences) {
  const unsigned ad = blockIdx.x * blockDim.x + threadIdx.x;
  float4 topics[kQuads];
  for (int q = 0; q < kQuads; ++q) topics[q] = ads[q * kAds + ad];
  const float4* profile = active + blockIdx.y * kUsersPerBlock * kQuads;
  int audience = 0;
  for (int user = 0; user < kUsersPerBlock; ++user, profile += kQuads) {
    float score = 0;
    for (int q = 0; q < kQuads; ++q) {
      const float4 a = topics[q];
      const float4 b = profile[q];
      score = fmaf(a.x, b.x, fmaf(a.y, b.y, fmaf(a.z, b.z, fmaf(a.w, b.w, score))));
    }
    audience += score > 4.8F;
  }
  atomicAdd(audiences + ad, audience);
}

static void Serve(bool fixed) {
  constexpr size_t kRowBytes = kQuads * sizeof(float4);
  constexpr size_t kTableBytes = kUsers * kRowBytes;
  float4* profiles = nullptr;
  float4* active = nullptr;
  float4* ads = nullptr;
  int* audiences = nullptr;
  Check(cudaMallocManaged(&profiles, kTableBytes));  // The fault: it gets no advice.
  if (fixed) {
    const cudaMemLocation host = {cudaMemLocationTypeHost, 0};
    const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    Check(cudaMemAdvise(profiles, kTableBytes, cudaMemAdviseSetPreferredLocation, host));
    Check(cudaMemAdvise(profiles, kTableBytes, cudaMemAdviseSetAccessedBy, gpu));
  }
  std::fill_n(profiles, kUsers * kQuads, float4{0.1F, 0.1F, 0.1F, 0.1F});
  Check(cudaMalloc(&active, kActiveUsers * kRowBytes));
  Check(cudaMalloc(&ads, kAds * kRowBytes));
  Check(cudaMemset(ads, 0x3F, kAds * kRowBytes));
  Check(cudaMalloc(&audiences, kAds * sizeof(int)));
  Check(cudaMemset(audiences, 0, kAds * sizeof(int)));
  std::mt19937 random(0);
  for (Steps steps(kSteps); steps.Next();) {
    for (int click = 0; click < kClicks; ++click) {
      profiles[random() % (kUsers * kQuads)].x += 0.05F;  // The fault.
    }
    constexpr int kGatherBlocks = kActiveUsers * kQuads / kBlock;
    gather<<<kGatherBlocks, kBlock>>>(profiles, active, steps.Index());  // The fault.
    const dim3 grid(kAds / kBlock, kActiveUsers / kUsersPerBlock);
    count_audience<<<grid, kBlock>>>(active, ads, audiences);
    Check(cudaDeviceSynchronize());  // The host may update the profiles again only after this.
  }
  Check(cudaFree(audiences));
  Check(cudaFree(ads));
  Check(cudaFree(active));
  Check(cudaFree(profiles));
}

static void Slow() { Serve(false); }
static void Fixed() { Serve(true); }

int main(int argc, char** argv) { return RunForms(argc, argv, Slow, Fixed); }
