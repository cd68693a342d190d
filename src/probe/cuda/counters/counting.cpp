// The engine of `warpglass counters`: CUPTI's range profiler, around single launches or whole
// ranges.
#include <cstdlib>
#include <functional>
#include <map>

#include "probe/cuda/counters/meter.h"
#include "probe/cuda/device_description.h"
#include "probe/cuda/engines/launch_engine.h"
#include "probe/cuda/guest/activity.h"
#include "probe/measured_range.h"

namespace wg::probe::cuda {
namespace {

constexpr int64_t kSuspiciouslyLongNs = 10 * os::kSecondNs;

// A measured launch would then keep other threads from launching its peer.
bool LaunchesBlock() {
  const char* value = std::getenv("CUDA_LAUNCH_BLOCKING");
  return value != nullptr && std::string_view(value) != "0";
}

// The launch that this thread is in.
struct Launch {
  Meter* meter;
  bool measured;
};
constinit thread_local Launch launch{};

class Counting final : public LaunchEngine {
 public:
  static void Start(const Cuda& cuda);

 private:
  explicit Counting(const Cuda& cuda) : LaunchEngine(cuda), driver_(cuda.driver) {}

  void Collect(bool exiting) override;
  void OnEnter(Call kind, const CUpti_CallbackData& call) override;
  void OnExit(bool succeeded) override;
  void OnModuleLoaded(const CUpti_ModuleResourceData& module) override {
    peers_.OnModuleLoaded(module);
  }
  // Only a context's end is asked for.
  void OnResource(CUpti_CallbackId, CUcontext context) override {
    if (launch.meter == nullptr) ForEachMeter([&](Meter& meter) { meter.Forget(context); });
  }
  void GiveWay() override;

  bool of_ranges() const { return plan_.engine == wire::Engine::kRangeCounters; }
  Meter* MeterOf(CUcontext context);
  void ForEachMeter(const std::function<void(Meter&)>& action);
  void EnterLaunch(bool is_kernel, bool is_graph, bool polls, const CUpti_CallbackData& call);
  void EnterWorkInRange(const CUpti_CallbackData& call);
  bool MayMeasure();
  void Watch(const char* symbol);

  const nvidia::Driver driver_;
  std::atomic<uint64_t> measured_ = 0;
  std::mutex mutex_;
  std::map<uint32_t, Meter> meters_;
  std::string watched_;
  int64_t watched_since_ns_ = 0;
};

void Counting::Start(const Cuda& cuda) {
  try {
    auto* engine = new Counting(cuda);
    engine->Listen(
        cuda.subscriber, {engine->of_ranges() ? Call::kIgnored : Call::kCopyOrFill},
        {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING});
    on_measured_range_end = [] {
      AsOurs(
          [] { static_cast<Counting*>(running)->ForEachMeter([](Meter& meter) { meter.End(); }); });
    };
    cuda.session.AddBackend(*engine);
  } catch (const nvidia::CounterError& error) {
    cuda.session.Notify(wire::Severity::kError, "no_counters",
                        fmt::format("No hardware counters: {}", error.what()));
  }
}

// Beside the range profiler, every kernel time that the program's own profiler got would be 0.
void Counting::GiveWay() {
  ForEachMeter([](Meter& meter) {
    meter.End(true);  // A range that is open would lack the rest of its work.
    meter.Forget(nullptr);
  });
}

void Counting::Collect(bool exiting) {
  if (!exiting) guest::OfferActivityToOwner();
  if (exiting && !of_ranges()) picker_.ReportUnused();
  if (exiting && of_ranges()) {
    DropMeasuredRange();
    on_measured_range_end.load()();
  }
  const std::lock_guard lock(mutex_);
  if (watched_.empty() || os::NowNs() < watched_since_ns_ + kSuspiciouslyLongNs) return;
  session_.Notify(wire::Severity::kWarning, "slow_measurement",
                  fmt::format("Measuring {} took over 10 s. A kernel that waits for another, or "
                              "for the host, never ends when run alone: leave it out of --kernels.",
                              std::exchange(watched_, {})));
}

void Counting::OnEnter(Call kind, const CUpti_CallbackData& call) {
  if (kind == Call::kBeginCapture) return ForEachMeter([](Meter& meter) { meter.End(); });
  const bool is_kernel = kind == Call::kLaunch || kind == Call::kLaunchEx;
  const bool polls = is_kernel && peers_.OnLaunch(call);
  if (kind == Call::kWait || kind == Call::kGraph) peers_.OnWaitingCall();
  of_ranges() ? EnterWorkInRange(call) : EnterLaunch(is_kernel, kind == Call::kGraph, polls, call);
}

void Counting::OnExit(bool succeeded) {
  const Launch ended = std::exchange(launch, {});
  if (ended.meter == nullptr) return;
  if (!ended.measured) return ended.meter->lock.unlock_shared();
  const std::lock_guard lock(ended.meter->lock, std::adopt_lock);
  ended.meter->End(!succeeded);
  Watch("");
}

void Counting::EnterLaunch(bool is_kernel, bool is_graph, bool polls,
                           const CUpti_CallbackData& call) {
  Meter* meter = MeterOf(call.context);
  if (meter == nullptr) return;
  const char* symbol = "(unknown kernel)";
  uint64_t number = 0;
  if (is_graph || (is_kernel && captures_.any())) {
    session_.Notify(wire::Severity::kWarning, "graphs_not_measured",
                    "Kernels in CUDA graphs, or launched while one is captured, are not measured "
                    "one by one. Use --ranges, or `warpglass trace --counters`.");
  } else if (is_kernel && session_.capture().on()) {
    if (call.symbolName != nullptr) symbol = call.symbolName;
    number = picker_.OnLaunch(symbol);
  }
  if (number != 0 && polls && LaunchesBlock()) {
    session_.Notify(wire::Severity::kWarning, "kernel_skipped",
                    fmt::format("{} may wait for a peer, so it is not measured while "
                                "CUDA_LAUNCH_BLOCKING is set. Unset it.",
                                Demangle(symbol)));
    number = 0;
  }
  if (number == 0 || !MayMeasure() || !peers_.Lock(meter->lock, symbol)) {
    meter->lock.lock_shared();
    launch = {meter, false};
    return;
  }
  launch = {meter, true};
  Watch(symbol);
  meter->Begin({symbol, number, call.context, call.contextUid, polls});
}

// Measuring begins with the range's first work in each context, which need not exist before.
void Counting::EnterWorkInRange(const CUpti_CallbackData& call) {
  Meter* meter = MeterOf(call.context);
  if (meter == nullptr || captures_.any()) return;
  const std::lock_guard lock(meter->lock);
  const std::optional<MeasuredRange> range = CurrentMeasuredRange();
  if (!range || (meter->subject() && meter->subject()->context == call.context)) return;
  const bool continues = meter->subject().has_value();
  meter->End();
  if (continues || MayMeasure()) {
    meter->Begin({range->name, range->launch, call.context, call.contextUid});
  }
  if (!meter->subject()) DropMeasuredRange();
}

bool Counting::MayMeasure() {
  if (guest::HoldsActivity()) {
    session_.Notify(wire::Severity::kWarning, "cupti_taken",
                    "The program ran a profiler of its own, and CUPTI serves one at a time. The "
                    "work of those stretches has no counters.");
    return false;
  }
  if (measured_++ < plan_.most) return true;
  session_.Notify(wire::Severity::kWarning, "counters_capped",
                  fmt::format("A process measures at most {} {}, so these have no counters. Choose "
                              "fewer, or raise --max-launches.",
                              plan_.most, of_ranges() ? "ranges" : "launches"));
  return false;
}

void Counting::Watch(const char* symbol) {
  const std::lock_guard lock(mutex_);
  watched_ = symbol;
  watched_since_ns_ = os::NowNs();
}

Meter* Counting::MeterOf(CUcontext context) {
  uint32_t ordinal = 0;
  if (context == nullptr || cupti_.GetDeviceId(context, &ordinal) != CUPTI_SUCCESS) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto [found, is_new] = meters_.try_emplace(ordinal, session_, api_, peers_, ordinal);
  if (is_new) DescribeDevice(session_, driver_, static_cast<int>(ordinal));
  return &found->second;
}

void Counting::ForEachMeter(const std::function<void(Meter&)>& action) {
  std::unique_lock listing(mutex_);
  std::vector<Meter*> meters;
  meters.reserve(meters_.size());
  for (auto& [ordinal, meter] : meters_) meters.push_back(&meter);
  listing.unlock();
  for (Meter* meter : meters) {
    const std::lock_guard lock(meter->lock);
    action(*meter);
  }
}

}  // namespace

Engine RangeProfilerEngine() { return {LaunchEngine::OnCallback, Counting::Start}; }

}  // namespace wg::probe::cuda
