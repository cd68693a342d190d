// The CUDA back end. The driver loads the probe from cuInit, through CUDA_INJECTION64_PATH.
#include "probe/cuda/injection.h"

#include <fmt/core.h>

#include <cstdlib>

#include "nvidia/cupti_search.h"
#include "probe/cuda/engines/engine.h"
#include "probe/cuda/guest/callbacks.h"
#include "probe/cuda/guest/routing.h"
#include "probe/cuda/leak_check.h"
#include "probe/guard.h"

namespace wg::probe::cuda {
namespace {

Engine EngineFor(const wire::Settings& settings) {
  switch (settings.plan.engine) {
    case wire::Engine::kKernelCounters:
    case wire::Engine::kRangeCounters: return RangeProfilerEngine();
    case wire::Engine::kPcSampling: return PcSamplingEngine();
    case wire::Engine::kSassMetrics: return SassMetricsEngine();
    default: return TimelineEngine();
  }
}

// None of the process's CUDA work will be seen.
void StayOut(Session& session, wire::Blindness reason, std::string_view message) {
  session.Definitions()->Write(wire::Unobserved{.reason = reason, .ticks = session.Ticks()});
  session.Notify(wire::Severity::kError,
                 reason == wire::Blindness::kNoCupti ? "no_cupti" : "cupti_in_use", message);
}

// Once CUPTI has been started, no other copy of it works in the process.
const nvidia::Cupti* used_before = nullptr;

void Inject(Session& session, bool driver_runs) {
  static std::atomic<int64_t> injected_in = -1;
  const int64_t before = injected_in.exchange(session.number());
  // CUDA is of no use in the child of a fork.
  if (before == session.number() || (before >= 0 && !session.began_late())) return;
  const uint64_t start_ticks = session.Ticks();
  const auto driver = nvidia::Driver::Load();
  if (!driver) {
    return StayOut(session, wire::Blindness::kNoCupti,
                   "CUDA work is not recorded: the driver is too old. Upgrade to one for CUDA 12.");
  }
  if (std::getenv(nvidia::kCuptiVariable) == nullptr && guest::HasStaticCupti()) {
    return StayOut(session, wire::Blindness::kOtherProfiler,
                   "CUDA work is not recorded: the program has a CUPTI linked into it, which would "
                   "stop working beside another. If its profiler is off in this run, set "
                   "WARPGLASS_CUPTI to the path of a libcupti.so.");
  }
  CUpti_SubscriberHandle subscriber = nullptr;
  const Engine engine = EngineFor(session.settings());
  bool taken = false;
  const auto subscribe = [&](const nvidia::Cupti& cupti) {
    HideFromLeakCheck(cupti.library);
    // Once one copy is known to be in use, another must not be started beside it.
    const CUptiResult result = taken ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                     : guest::SubscribeProbe(cupti, &subscriber, engine.callback);
    taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    return result;
  };
  nvidia::CuptiSearch search;
  if (used_before == nullptr) {
    search = nvidia::FindCupti(driver->version(), subscribe, guest::SharedCupti());
    if (search.found) used_before = new nvidia::Cupti(guest::Share(*search.found));
    if (search.found && session.began_late()) guest::RouteBoundCalls();
  } else if (const CUptiResult result = subscribe(*used_before); result == CUPTI_SUCCESS) {
    search.found = *used_before;
  } else {
    search = {.rejected = {"Starting it again gave " + used_before->ResultName(result)},
              .driver_version = driver->version()};
  }
  if (taken) {
    return StayOut(session, wire::Blindness::kOtherProfiler,
                   "CUPTI takes one client, and another profiler came first. That one keeps its "
                   "data; this trace has no CUDA work of the process. Turn it off.");
  }
  if (!search.found) {
    return StayOut(session, wire::Blindness::kNoCupti,
                   "CUDA work is not recorded. " + search.Explain());
  }
  for (const std::string& reason : search.rejected) {
    session.Notify(wire::Severity::kInfo, "cupti_passed_over",
                   fmt::format("{}. {} was used instead.", reason, search.found->library.path()));
  }
  engine.start({session, *driver, *used_before, subscriber, start_ticks, driver_runs});
}

}  // namespace

void AttachToRunningDriver(Session& session) { Inject(session, true); }

}  // namespace wg::probe::cuda

// Always succeeds: whatever goes wrong here, the program is to run.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  if (wg::probe::Session* session = wg::probe::Session::Get())
    wg::probe::Guarded([&] { wg::probe::cuda::Inject(*session, false); });
  return 1;
}
