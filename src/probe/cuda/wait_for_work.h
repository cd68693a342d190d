#pragma once

#include <functional>

#include "os/clock.h"
#include "probe/cuda/driver_calls.h"

namespace wg::probe::cuda {

// CUDA_ERROR_NOT_READY if the work that the context has now outlasts `patience_ns`, and
// CUDA_ERROR_NOT_FOUND with a driver before 555. It breaks any stream capture that is going on.
inline CUresult WaitForWork(void* context, int64_t patience_ns,
                            const std::function<bool()>& give_up = nullptr) {
  constexpr int64_t kQueryPeriodNs = 50'000;
  const InContext current(context);
  CUevent event = nullptr;
  CUresult result = CallDriver("cuEventCreate", &event, unsigned{CU_EVENT_DISABLE_TIMING});
  if (result != CUDA_SUCCESS) return result;
  result = CallDriver("cuCtxRecordEvent", context, event);
  if (result == CUDA_SUCCESS) {
    const int64_t deadline_ns = os::NowNs() + patience_ns;
    while ((result = CallDriver("cuEventQuery", event)) == CUDA_ERROR_NOT_READY &&
           os::NowNs() < deadline_ns && !(give_up && give_up())) {
      os::SleepNs(kQueryPeriodNs);
    }
  }
  CallDriver("cuEventDestroy_v2", event);
  return result;
}

}  // namespace wg::probe::cuda
