#include "analysis/totals/activity.h"

namespace wg::analysis {

UnobservedGaps::UnobservedGaps(const Selection& selection, const ObservedTime& observed)
    : run_(Extent(selection.trace()).ClippedTo(selection.window())), observed_(observed) {}

void UnobservedGaps::Before(int64_t process, int64_t start_ns, Activity& activity) {
  if (start_ns == kNull) return;
  last_processes_[&activity] = process;
  if (activity.busy.span().empty()) {
    activity.unobserved_outside_ns = observed_.MissedIn(process).Within({run_.start_ns, start_ns});
  } else {
    AddTo(activity.unobserved_ns,
          observed_.MissedIn(process).Within({activity.busy.span().end_ns, start_ns}));
  }
}

void UnobservedGaps::Finish() {
  for (const auto& [activity, process] : last_processes_) {
    AddTo(activity->unobserved_outside_ns,
          observed_.MissedIn(process).Within({activity->busy.span().end_ns, run_.end_ns}));
  }
}

int64_t MeanUnobservedNs(const std::map<Key<1>, Activity>& devices) {
  int64_t total_ns = 0;
  for (const auto& [device, work] : devices) AddTo(total_ns, work.unobserved_in_run_ns());
  return OrElse(Mean(total_ns, std::ssize(devices)), 0);
}

}  // namespace wg::analysis
