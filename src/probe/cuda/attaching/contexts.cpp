#include "probe/cuda/attaching/contexts.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "os/clock.h"
#include "os/thread.h"
#include "probe/cuda/call_tracer.h"

namespace wg::probe::cuda {

std::vector<CUcontext> FindContexts(int device_count) {
  std::vector<CUcontext> contexts;
  CUcontext context = nullptr;
  for (CUdevice device = 0; device < device_count; ++device) {
    unsigned flags = 0;
    int active = 0;
    CallDriver("cuDevicePrimaryCtxGetState", device, &flags, &active);
    if (active == 0 || CallDriver("cuDevicePrimaryCtxRetain", &context, device) != CUDA_SUCCESS)
      continue;
    contexts.push_back(context);
    CallDriver("cuDevicePrimaryCtxRelease_v2", device);
  }
  // One that has been destroyed stays current, but has no version.
  if (unsigned version = 0; CallDriver("cuCtxGetCurrent", &context) == CUDA_SUCCESS &&
                            context != nullptr && std::ranges::count(contexts, context) == 0 &&
                            CallDriver("cuCtxGetApiVersion", context, &version) == CUDA_SUCCESS) {
    contexts.push_back(context);
  }
  return contexts;
}

// On a thread of its own, since a kernel may be waiting for what the caller does next.
bool SynchronizeContexts(const std::vector<CUcontext>& contexts, int64_t deadline_ns) {
  const auto done = std::make_shared<std::atomic<bool>>(false);
  const bool started = os::StartBackgroundThread("warpglass-sync", [contexts, done] {
    CallTracer::Unrecorded([&] {
      for (CUcontext context : contexts) {
        const InContext current(context);
        CallDriver("cuCtxSynchronize");
      }
    });
    *done = true;
  });
  while (started && !*done && os::NowNs() < deadline_ns) os::SleepNs(50'000);
  return *done;
}

}  // namespace wg::probe::cuda
