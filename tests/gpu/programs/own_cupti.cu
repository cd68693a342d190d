// Launches 10 kernels, then traces 20 more itself, without asking CUPTI whether anyone else does.
#include <cupti.h>

#include <atomic>
#include <ctime>

#include "common.h"

__global__ void tiny() {}

namespace {

std::atomic<int> timed;

void LaunchAndWait(int count) {
  for (int i = 0; i < count; ++i) tiny<<<1, 32>>>();
  CHECK(cudaDeviceSynchronize());
}

void Request(uint8_t** buffer, size_t* size, size_t* max_records) {
  *size = 1 << 20;
  *max_records = 0;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
}

void Complete(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t valid) {
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, valid, &record) == CUPTI_SUCCESS;) {
    const long long second = reinterpret_cast<CUpti_ActivityKernel9*>(record)->end / 1'000'000'000;
    timed += std::llabs(second - std::time(nullptr)) < 60;
  }
  std::free(buffer);
}

}  // namespace

int main() {
  LaunchAndWait(10);
  CHECK(cuptiActivityRegisterCallbacks(Request, Complete));
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  LaunchAndWait(20);
  CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  std::printf("%d on the wall clock\n", timed.load());
}
