#include "analysis/diff/elapsed.h"

#include "analysis/totals/activity.h"

namespace wg::analysis {
namespace {

struct RunLengths {
  explicit RunLengths(const Selection& selection)
      : duration_ns(Extent(selection.trace()).ClippedTo(selection.window()).length_ns()) {
    // These lengths are as recorded, so they need not know what was observed.
    const auto devices = ActivityByDevice(selection, {});
    TimeSpan phase;
    for (const auto& [device, work] : devices) {
      if (work.busy.span().empty()) continue;
      phase.Include(work.busy.span().start_ns);
      phase.Include(work.busy.span().end_ns);
      AddTo(busy_ns, work.busy_ns());
    }
    phase_ns = phase.length_ns();
    busy_ns = Mean(busy_ns, std::ssize(devices));
  }

  int64_t duration_ns, phase_ns = kNull, busy_ns = kNull;
};

// One figure of each run shows no scatter, so the noise is all assumed.
Change ChangeOfLengths(std::string_view name, int64_t before_ns, int64_t after_ns, double noise) {
  Change change{name, {1, OrElse(before_ns, 0)}, {1, OrElse(after_ns, 0)}};
  if (before_ns > 0 && after_ns > 0) {
    change.estimate = {.ratio = change.TimeRatio(), .freedom = 1, .run_noise = noise};
  }
  return change;
}

}  // namespace

ElapsedTimes CompareElapsed(const Selection& before, const Selection& after,
                            std::optional<double> run_noise) {
  const RunLengths first(before), second(after);
  // The first two hold start-up and warm-up, which vary as much as anything on the host.
  const double on_host = kHostNoise.With(run_noise).most_run;
  return {ChangeOfLengths("Elapsed time", first.duration_ns, second.duration_ns, on_host),
          ChangeOfLengths("GPU phase", first.phase_ns, second.phase_ns, on_host),
          ChangeOfLengths("GPU busy", first.busy_ns, second.busy_ns,
                          kDeviceNoise.With(run_noise).most_run)};
}

}  // namespace wg::analysis
