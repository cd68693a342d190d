#include "probe/cuda/injection.h"

#include <fmt/core.h>

#include <cstdlib>
#include <utility>

#include "nvidia/cupti_search.h"
#include "probe/cuda/attaching/graph_watch.h"
#include "probe/cuda/attaching/idle_gpu.h"
#include "probe/cuda/attaching/quarantine.h"
#include "probe/cuda/attaching/right_of_way.h"
#include "probe/cuda/attaching/stream_names.h"
#include "probe/cuda/engines/engine.h"
#include "probe/cuda/guest/callbacks.h"
#include "probe/cuda/guest/routing.h"
#include "probe/cuda/leak_check.h"
#include "probe/guard.h"
#include "probe/sdk/runtimes.h"
#include "probe/stream_lookup.h"

namespace wg::probe::cuda {

// The probe's place as CUPTI's client, or why it has none.
struct Subscription {
  std::optional<nvidia::Driver> driver;
  CUpti_SubscriberHandle subscriber = nullptr;
  std::vector<std::string> passed_over;  // Why other copies of CUPTI were not used.
  wire::Blindness failure = wire::Blindness::kNone;
  std::string message;
};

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

// Once CUPTI has been started, no other copy of it works in the process.
const nvidia::Cupti* used_before = nullptr;

// `longest_wait_ns` is for the GPU to become idle. It is 0 inside cuInit, where there is no work
// yet.
Subscription Subscribe(CUpti_CallbackFunc callback, bool late, int64_t longest_wait_ns = 0) {
  Subscription made{.driver = nvidia::Driver::Load()};
  const auto fail = [&](wire::Blindness reason, std::string message) {
    made.failure = reason;
    made.message = std::move(message);
    return made;
  };
  if (!made.driver) {
    return fail(wire::Blindness::kNoCupti,
                "CUDA work is not recorded: the driver is too old. Upgrade to one for CUDA 12.");
  }
  if (std::getenv(nvidia::kCuptiVariable) == nullptr && guest::HasStaticCupti()) {
    return fail(wire::Blindness::kOtherProfiler,
                "CUDA work is not recorded: the program has a CUPTI linked into it, which would "
                "stop working beside another. If its profiler is off in this run, set "
                "WARPGLASS_CUPTI to the path of a libcupti.so.");
  }
  bool taken = false, never_idle = false;
  const auto subscribe = [&](const nvidia::Cupti& cupti) {
    HideFromLeakCheck(cupti.library);
    // Once one copy is known to be in use, another must not be started beside it.
    CUptiResult result = CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    const auto start = [&] { result = guest::SubscribeProbe(cupti, &made.subscriber, callback); };
    if (!taken && (longest_wait_ns == 0 || guest::IsSubscribed())) {
      start();
    } else if (!taken) {
      never_idle = !WithIdleGpu(longest_wait_ns, start);
    }
    taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    return result;
  };
  nvidia::CuptiSearch search;
  if (used_before == nullptr) {
    search = nvidia::FindCupti(made.driver->version(), subscribe, guest::SharedCupti());
    if (search.found) used_before = new nvidia::Cupti(guest::Share(*search.found));
    if (search.found && late) guest::RouteBoundCalls();
  } else if (const CUptiResult result = subscribe(*used_before); result == CUPTI_SUCCESS) {
    search.found = *used_before;
  } else {
    search = {.rejected = {"Starting it again gave " + used_before->ResultName(result)},
              .driver_version = made.driver->version()};
  }
  if (never_idle)
    return fail(wire::Blindness::kNoCupti,
                fmt::format("CUDA work is not recorded: {}", kNeverIdle));
  if (taken) {
    return fail(wire::Blindness::kOtherProfiler,
                "CUPTI takes one client, and another profiler came first. That one keeps its "
                "data; this trace has no CUDA work of the process. Turn it off.");
  }
  if (!search.found)
    return fail(wire::Blindness::kNoCupti, "CUDA work is not recorded. " + search.Explain());
  made.passed_over = std::move(search.rejected);
  return made;
}

void StartEngine(Session& session, const Subscription& made, uint64_t start_ticks,
                 bool driver_runs) {
  if (made.failure != wire::Blindness::kNone) {
    session.ring_header().is_detached = false;
    if (session.settings().begins_detached)
      session.Definitions()->Write(wire::Window{.on = true, .ticks = session.Ticks()});
    session.Definitions()->Write(
        wire::Unobserved{.reason = made.failure, .ticks = session.Ticks()});
    return session.Notify(wire::Severity::kError,
                          made.failure == wire::Blindness::kNoCupti ? "no_cupti" : "cupti_in_use",
                          made.message);
  }
  for (const std::string& reason : made.passed_over) {
    session.Notify(wire::Severity::kInfo, "cupti_passed_over",
                   fmt::format("{}. {} was used instead.", reason, used_before->library.path()));
  }
  EngineFor(session.settings())
      .start({session, *made.driver, *used_before, made.subscriber, start_ticks, driver_runs});
}

std::atomic<int64_t> injected_in = -1;  // A session's number.

// For a job that is to run at its own speed outside capture windows. CUPTI is not even loaded until
// the first, or until a graph is made.
class FirstWindow final : public Backend {
 public:
  explicit FirstWindow(Session& session) : session_(session) {
    session.Definitions()->Write(wire::Window{.on = false, .ticks = session.Ticks()});
    session.ring_header().is_detached = true;
    LetGraphsBegin(false);
  }

  void Collect(bool exiting) override {
    if (!exiting) OnWake();
  }
  void OnWake() override {
    // The driver refuses every call until cuInit has returned.
    if (has_come_ || !(is_on_ || AreGraphsBeingMade()) || !sdk::IsCudaInUse()) return;
    has_come_ = true;
    Attachment(kLongestHoldNs).HandTo(session_);
    LetGraphsBegin(true);
  }
  void OnCapture(bool on) override {
    is_on_ = on;
    session_.Wake();
  }

 private:
  Session& session_;
  std::atomic<bool> is_on_ = false;
  bool has_come_ = false;
};

void Inject(Session& session) {
  const int64_t before = injected_in.exchange(session.number());
  // CUDA is of no use in the child of a fork.
  if (before == session.number() || (before >= 0 && !session.began_late())) return;
  WatchForGraphs();
  session.capture().Refresh();
  if (session.settings().begins_detached && !session.capture().on()) {
    cuda_stream_number = KeepStreamName;
    return session.AddBackend(session.Make<FirstWindow>(session));
  }
  const uint64_t start_ticks = session.Ticks();
  StartEngine(session, Subscribe(EngineFor(session.settings()).callback, session.began_late()),
              start_ticks, false);
}

}  // namespace

Attachment::Attachment(int64_t longest_wait_ns) {
  AwaitEndOfQuarantine();
  // No other engine attaches to a program that is running.
  subscription_ =
      std::make_unique<Subscription>(Subscribe(TimelineEngine().callback, true, longest_wait_ns));
}

Attachment::~Attachment() = default;

void Attachment::HandTo(Session& session) {
  const RightOfWay first;
  injected_in = session.number();
  StartEngine(session, *subscription_, session.Ticks(), true);
}

}  // namespace wg::probe::cuda

// Always succeeds: whatever goes wrong here, the program is to run.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  if (wg::probe::Session* session = wg::probe::Session::Get())
    wg::probe::Guarded([&] { wg::probe::cuda::Inject(*session); });
  return 1;
}
