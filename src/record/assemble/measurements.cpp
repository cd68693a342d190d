#include "record/assemble/measurements.h"

#include <fmt/core.h>

#include <cmath>
#include "base/text.h"

namespace wg::record {
namespace {

constexpr Problem kNoTimeline{
    kInfo, "no_timeline",
    "Exact counters hold the program up, so CUDA's calls and kernels are not timed, and ranges "
    "seem longer than they are. `warpglass trace` gives the times."};
constexpr Problem kNoLaunches{
    kWarning, "nothing_measured",
    "No kernel was measured. The program may launch none through CUDA, or none that was chosen."};
constexpr Problem kNoRanges{
    kWarning, "nothing_measured",
    "No range was measured. The program may open none that was chosen, or give the GPU no work in "
    "it. `warpglass report --view ranges` lists those that it opened."};

}  // namespace

void OnMeasurement(ProcessScope& scope, const wire::RecordView& record) {
  const auto measured = record.As<wire::Measurement>();
  std::string_view text = record.TextAfter<wire::Measurement>();
  store::CounterRow row{.launch = static_cast<int64_t>(measured.launch),
                        .metric = TakeUntil(text, '\0'),
                        .value = measured.value,
                        .unit = TakeUntil(text, '\0'),
                        .time_ns = scope.run.clock.ToNs(measured.ticks),
                        .device = scope.DeviceNumber(measured.device),
                        .context = measured.context,
                        .process = scope.process,
                        .thread = measured.thread};
  if (measured.of_range != 0) {
    row.range = text;
  } else {
    row.kernel = scope.run.names.Intern(text)->as_kernel;
  }
  if (!std::isfinite(row.value)) {
    row.value = store::kNullReal;
    scope.Count({kInfo, "counter_empty",
                 fmt::format("CUPTI gave no value for {}. A ratio has none where nothing was "
                             "counted, and some metrics exist only for single kernels.",
                             row.metric.view)});
  }
  scope.run.sink.Add(row);
  if (measured.is_first == 0) return;
  ++scope.run.work;
  scope.run.sink.Add(
      store::CostRow{scope.process, "exact counters", 1,
                     scope.run.clock.ToNs(measured.ticks + measured.held_ticks) - row.time_ns,
                     "timed by the probe, with the waits for the measured work"});
}

void DescribeMeasuring(RunScope& run) {
  const wire::EnginePlan& settings = run.settings.plan;
  run.diagnostics.Count(kNoTimeline);
  if (run.work == 0 && settings.run + 1 == settings.runs && !run.diagnostics.HasErrors()) {
    run.diagnostics.Count(settings.engine == wire::Engine::kRangeCounters ? kNoRanges
                                                                          : kNoLaunches);
  }
}

void ReportNoCounters(RunScope& run, std::string_view why) {
  run.diagnostics.Count({kWarning, "no_counters",
                         fmt::format("No hardware counters: {} All else is recorded.", why)});
}

}  // namespace wg::record
