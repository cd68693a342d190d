#include "probe/cuda/attaching/release.h"

#include <utility>

#include "probe/cuda/driver_calls.h"
#include "probe/cuda/guest/activity.h"
#include "probe/cuda/guest/callbacks.h"

namespace wg::probe::cuda {
namespace {

// That of CUDA 12.6. Older ones may crash a program with graphs when they are started again.
constexpr uint32_t kRestartableVersion = 24;

constinit thread_local const nvidia::Cupti* to_finalize = nullptr;

// With other threads in CUDA, CUPTI allows this only as a call to CUDA returns.
bool FinalizeInsideACall(const nvidia::Cupti& cupti) {
  CUpti_SubscriberHandle subscriber = nullptr;
  guest::SubscribeProbe(
      cupti, &subscriber, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void* call) {
        if (to_finalize != nullptr &&
            static_cast<const CUpti_CallbackData*>(call)->callbackSite == CUPTI_API_EXIT) {
          std::exchange(to_finalize, nullptr)->Finalize();
        }
      });
  cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                       CUPTI_DRIVER_TRACE_CBID_cuDeviceGetCount);
  to_finalize = &cupti;
  int count = 0;
  CallDriver("cuDeviceGetCount", &count);
  return std::exchange(to_finalize, nullptr) == nullptr;
}

}  // namespace

void ReleaseCupti(const nvidia::Cupti& cupti, bool gpu_is_idle) {
  guest::StopProbeCallbacks();
  if (guest::HasSubscription() || guest::HoldsActivity()) return;
  if (!gpu_is_idle || cupti.ApiVersion() < kRestartableVersion || !FinalizeInsideACall(cupti)) {
    cupti.Unsubscribe(guest::SharedSubscriber());
  }
  guest::OnUnsubscribed();
}

}  // namespace wg::probe::cuda
