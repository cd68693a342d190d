#include "probe/cuda/counters/meter.h"

#include <array>
#include <cstdlib>

#include "nvidia/counters/metric_names.h"
#include "os/file.h"
#include "os/rank.h"
#include "os/thread.h"
#include "probe/cuda/in_context.h"

namespace wg::probe::cuda {

void Meter::Begin(Subject subject) {
  start_ticks_ = session_.Ticks();
  try {
    if (!plan_) Plan();
    if (profiler_ && profiler_->context() != subject.context) Forget(profiler_->context());
    if (!profiler_) profiler_.emplace(*plan_, subject.context);
    thread_ = os::ThreadId();
    if (of_ranges()) {
      BeginRange(subject);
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
  if (!profiler_ || profiler_->context() != context) return;
  End();
  const InContext current(context);
  profiler_.reset();
}

void Meter::Plan() {
  api_.Call(nvidia::abi::ProfilerInitialize{});
  const nvidia::Catalog catalog(api_,
                                api_.Call(nvidia::abi::DeviceGetChipName{.device = ordinal_}).chip,
                                nvidia::Engine::kExact);
  const std::array<std::string, 1> list{settings().metrics.data()};
  plan_.emplace(catalog, nvidia::Available(catalog, nvidia::ParseMetrics(list)));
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
      fmt::format("{} {} {} {} {} {}", os::Rank().value_or(0), visible != nullptr ? visible : "",
                  ordinal_, part_, subject.launch, subject.name);
  return fmt::format("{}/{:x}.{}", settings().folder.data(), std::hash<std::string>()(identity),
                     run);
}

void Meter::Send(const Subject& subject, uint64_t held_ticks) {
  const std::vector<double> values = profiler_->Values();
  if (values.empty()) throw Error("CUPTI saw no work.");
  for (size_t i = 0; i < values.size(); ++i) {
    const nvidia::Metric& metric = plan_->metrics()[i];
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
