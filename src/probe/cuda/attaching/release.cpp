#include "probe/cuda/attaching/release.h"

#include <atomic>
#include <utility>

#include "probe/cuda/attaching/correlation.h"
#include "probe/cuda/attaching/idle_gpu.h"
#include "probe/cuda/attaching/quarantine.h"
#include "probe/cuda/attaching/right_of_way.h"
#include "probe/cuda/driver_calls.h"
#include "probe/cuda/guest/activity.h"
#include "probe/cuda/guest/callbacks.h"
#include "probe/lane.h"

namespace wg::probe::cuda {
namespace {

// That of CUDA 12.6. Older ones may crash a program with graphs when they are started again.
constexpr uint32_t kRestartableVersion = 24;

// If a graph is launched with kernel records on and then with them off, finalising CUPTI breaks it:
// a later launch ends in an illegal access (seen with CUDA 13.0).
std::atomic<bool> has_traced_graphs = false;
std::atomic<bool> would_break_graphs = false;

std::atomic<CUpti_CallbackFunc> for_other_threads;
constinit thread_local const nvidia::Cupti* to_finalize = nullptr;

// CUPTI's guide asks for this to be done as a call to CUDA returns.
void FinalizeAtExit(void* data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const void* info) {
  if (to_finalize == nullptr) return for_other_threads.load()(data, domain, id, info);
  const auto& call = *static_cast<const CUpti_CallbackData*>(info);
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API || call.callbackSite != CUPTI_API_EXIT) return;
  earlier_correlations += call.correlationId;
  const nvidia::Cupti& cupti = *std::exchange(to_finalize, nullptr);
  const Quarantine quarantine(cupti.library);
  // A graph that is launched once CUPTI makes no more callbacks would be broken for good.
  const DriverToItself alone(os::kSecondNs);
  cupti.Finalize();
}

}  // namespace

void NoteTracedGraph() {
  if (!has_traced_graphs.load(std::memory_order_relaxed)) has_traced_graphs = true;
}

void NoteRecordsOff() {
  if (has_traced_graphs) would_break_graphs = true;
}

std::string_view WhyCuptiStays(const nvidia::Cupti& cupti) {
  if (cupti.ApiVersion() < kRestartableVersion) return "that is safe only from CUPTI 12.6 on";
  if (guest::WasSeen() || guest::HoldsActivity()) return "the program has a profiler of its own";
  if (would_break_graphs) return "that would now break the program's CUDA graphs";
  return {};
}

bool FinalizeCupti(const nvidia::Cupti& cupti, CUpti_CallbackFunc callback) {
  CUpti_SubscriberHandle subscriber = nullptr;
  for_other_threads = callback;
  guest::SubscribeProbe(cupti, &subscriber, FinalizeAtExit);
  cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                       CUPTI_DRIVER_TRACE_CBID_cuDeviceGetCount);
  NoteThatNoCaptureIsOpen();
  to_finalize = &cupti;
  int count = 0;
  CallDriver("cuDeviceGetCount", &count);
  if (std::exchange(to_finalize, nullptr) != nullptr) return false;
  has_traced_graphs = would_break_graphs = false;
  guest::OnUnsubscribed();
  Lane::ForgetNames();  // CUPTI's own are gone, and modules may be unloaded unseen.
  return true;
}

}  // namespace wg::probe::cuda
