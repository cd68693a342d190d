#include "probe/cuda/counters/meter.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <tuple>

#include "base/rank.h"
#include "nvidia/counters/metric_names.h"
#include "os/file.h"
#include "os/thread.h"
#include "probe/cuda/counters/kernel_picker.h"
#include "probe/cuda/driver_calls.h"

namespace wg::probe::cuda {
namespace {

// A range around one launch also spans the host's time before and after the kernel, which spoils
// whatever is measured against time. And CUPTI patches code only for a kernel that it may replay.
bool HoldsForARange(std::string_view metric) {
  constexpr std::array kSpoilt{"elapsed", "per_second", "__time_", "_region", "_frame", "__sass_"};
  return std::ranges::none_of(
      kSpoilt, [&](const char* part) { return metric.find(part) != std::string_view::npos; });
}

}  // namespace

void Meter::Begin(Subject subject) {
  start_ticks_ = session_.Ticks();
  if (!peers_.AwaitIdle(subject.context, subject.name)) return;
  try {
    const nvidia::MetricPlan* plan = PlanFor(subject);
    if (plan == nullptr) return;
    // A profiler keeps the kind of range and replay that it was first given.
    const bool serves = profiler_ && !abandoned_ && profiler_->context() == subject.context &&
                        &profiler_->plan() == plan;
    if (!serves) {
      if (!ReleaseProfiler(subject.name)) return;
      profiler_ = std::make_unique<nvidia::RangeProfiler>(*plan, subject.context);
    }
    thread_ = os::ThreadId();
    if (of_ranges()) {
      BeginRange(subject);
    } else if (subject.polls) {
      profiler_->BeginRange(0, {});
    } else {
      profiler_->BeginKernel();
    }
    subject_ = std::move(subject);
    begun_ticks_ = session_.Ticks();
  } catch (const Error& error) {
    Complain(error);
  }
}

void Meter::End(bool failed) {
  const std::optional<Subject> subject = std::exchange(subject_, std::nullopt);
  if (!subject) return;
  const uint64_t range_ticks = of_ranges() ? session_.Ticks() - begun_ticks_ : 0;
  if ((of_ranges() || subject->polls) && !peers_.AwaitIdle(subject->context, subject->name)) {
    abandoned_ = true;
    return;
  }
  const InContext current(subject->context);
  try {
    profiler_->End();
    if (settings().run + 1 < std::min<size_t>(settings().runs, plan_->passes())) {
      os::File::Create(CarryPath(*subject, settings().run), os::IfExists::kRefuse)
          .Write(profiler_->image());
    } else if (!failed) {
      Send(*subject, session_.Ticks() - start_ticks_ - range_ticks);
    }
  } catch (const Error& error) {
    Complain(error);
  }
}

void Meter::Forget(void* context) {
  if (!profiler_ || (context != nullptr && profiler_->context() != context)) return;
  End();
  // Destroying it would wait for the context's work, which may never end.
  if (!ReleaseProfiler("")) std::ignore = profiler_.release();
  abandoned_ = false;
}

bool Meter::ReleaseProfiler(const std::string& subject) {
  if (!profiler_) return true;
  if (!peers_.AwaitIdle(profiler_->context(), subject)) return false;
  const InContext current(profiler_->context());
  profiler_.reset();
  abandoned_ = false;
  return true;
}

const nvidia::MetricPlan* Meter::PlanFor(const Subject& subject) {
  if (!plan_) {
    api_.Call(nvidia::abi::ProfilerInitialize{});
    const nvidia::Catalog catalog(
        api_, api_.Call(nvidia::abi::DeviceGetChipName{.device = ordinal_}).chip,
        nvidia::Engine::kExact);
    const std::array<std::string, 1> list{settings().metrics.data()};
    plan_.emplace(catalog, nvidia::Available(catalog, nvidia::ParseMetrics(list)));
  }
  if (!subject.polls) return &*plan_;
  if (!polling_metrics_) {
    std::vector<std::string> names;
    for (const nvidia::Metric& metric : plan_->metrics()) {
      if (HoldsForARange(metric.name)) names.push_back(metric.name);
    }
    polling_metrics_ = nvidia::FitOnePass(plan_->catalog(), names);
    if (!polling_metrics_->empty()) polling_plan_.emplace(plan_->catalog(), *polling_metrics_);
  }
  if (polling_metrics_->size() < plan_->metrics().size()) {
    session_.Notify(
        wire::Severity::kWarning, "kernel_not_replayed",
        fmt::format("{} polls memory, as a kernel that waits for a peer does, so it is not "
                    "replayed: it has the counts of one pass, and no time or verdict. If it waits "
                    "only for its own blocks, as scans and split GEMMs do, --assume-no-peers gives "
                    "the rest.",
                    Demangle(subject.name.c_str())));
  }
  return polling_plan_ ? &*polling_plan_ : nullptr;
}

void Meter::BeginRange(const Subject& subject) {
  if (plan_->passes() != settings().runs) {
    throw Error(
        "a {} needs {} runs for these metrics, not {}. Set CUDA_VISIBLE_DEVICES to GPUs of "
        "one kind.",
        plan_->catalog().chip(), plan_->passes(), settings().runs);
  }
  const std::string range = fmt::format("{} {}", subject.launch, subject.name);
  part_ = std::exchange(last_range_, range) == range ? part_ + 1 : 0;
  const uint32_t run = settings().run;
  const auto earlier = run == 0 ? std::string() : os::ReadSmallFile(CarryPath(subject, run - 1));
  if (!earlier) {
    throw Error(
        "the range was not measured in an earlier run. The program must open the same ranges each "
        "time, and its processes must differ in rank or GPU.");
  }
  profiler_->BeginRange(run, *earlier);
}

// Process ids change from run to run, so this has to do without.
std::string Meter::CarryPath(const Subject& subject, uint32_t run) const {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string identity =
      fmt::format("{} {} {} {} {} {}", Rank().value_or(0), visible != nullptr ? visible : "",
                  ordinal_, part_, subject.launch, subject.name);
  return fmt::format("{}/{:x}.{}", settings().folder.data(), std::hash<std::string>()(identity),
                     run);
}

void Meter::Send(const Subject& subject, uint64_t held_ticks) {
  const std::vector<double> values = profiler_->Values();
  if (values.empty()) throw Error("CUPTI saw no work.");
  for (size_t i = 0; i < values.size(); ++i) {
    const nvidia::Metric& metric = profiler_->plan().metrics()[i];
    session_.Results()->Write(wire::Measurement{.device = static_cast<uint16_t>(ordinal_ + 1),
                                                .of_range = of_ranges(),
                                                .is_first = i == 0,
                                                .thread = thread_,
                                                .context = subject.context_id,
                                                .ticks = start_ticks_,
                                                .held_ticks = held_ticks,
                                                .launch = subject.launch,
                                                .value = values[i]},
                              metric.name + '\0' + metric.unit + '\0' + subject.name);
  }
}

void Meter::Complain(const std::exception& error) {
  profiler_.reset();
  session_.Notify(wire::Severity::kError, "no_counters",
                  fmt::format("No hardware counters for some {}: {}",
                              of_ranges() ? "ranges" : "launches", error.what()));
}

}  // namespace wg::probe::cuda
