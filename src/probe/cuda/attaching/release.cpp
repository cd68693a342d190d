#include "probe/cuda/attaching/release.h"

#include <atomic>
#include <utility>

#include "os/thread.h"
#include "probe/cuda/attaching/right_of_way.h"
#include "probe/cuda/driver_calls.h"
#include "probe/cuda/guest/activity.h"
#include "probe/cuda/guest/callbacks.h"

namespace wg::probe::cuda {
namespace {

// That of CUDA 12.6. Older ones may crash a program with graphs when they are started again.
constexpr uint32_t kRestartableVersion = 24;

// If a graph is launched with kernel records on and then with them off, finalising CUPTI breaks it:
// a later launch ends in an illegal access (seen with CUDA 13.0). The records go off first, so no
// thread but the one that finalises may be launching graphs.
constexpr uint32_t kNobody = 0, kAnybody = UINT32_MAX;
std::atomic<uint32_t> graph_launcher = kNobody;  // Or a thread's id.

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

void NoteGraphLaunch(bool recorded) {
  static thread_local const uint32_t kSelf = os::ThreadId();
  const uint32_t launcher = recorded ? kSelf : kAnybody;
  if (uint32_t known = kNobody;
      !graph_launcher.compare_exchange_strong(known, launcher) && known != launcher) {
    graph_launcher = kAnybody;
  }
}

bool ReleaseCupti(const nvidia::Cupti& cupti, bool is_quiet) {
  guest::StopProbeCallbacks();
  const uint32_t launcher = graph_launcher;
  // The graphs that are launched from now on go unseen, like those of a guest.
  if (launcher != kNobody) graph_launcher = kAnybody;
  if (guest::HasSubscription() || guest::HoldsActivity()) return false;
  const RightOfWay first;
  const bool is_safe = is_quiet && cupti.ApiVersion() >= kRestartableVersion &&
                       (launcher == kNobody || launcher == os::ThreadId()) && !guest::WasSeen();
  // Otherwise the subscription stays, with nothing enabled. To end it would free what CUPTI reads,
  // with no lock, in other threads' calls.
  if (!is_safe || !FinalizeInsideACall(cupti)) return false;
  graph_launcher = kNobody;
  guest::OnUnsubscribed();
  return true;
}

}  // namespace wg::probe::cuda
