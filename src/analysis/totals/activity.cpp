#include "analysis/totals/activity.h"

namespace wg::analysis {

UnobservedGaps::UnobservedGaps(const Selection& selection)
    : run_(Extent(selection.trace()).ClippedTo(selection.window())),
      by_process_(UnobservedByProcess(selection.trace())) {}

void UnobservedGaps::Before(int64_t process, int64_t start_ns, Activity& activity) {
  if (start_ns == kNull) return;
  last_processes_[&activity] = process;
  if (activity.busy.span().empty()) {
    activity.unobserved_outside_ns = Of(process).Within({run_.start_ns, start_ns});
  } else {
    AddTo(activity.unobserved_ns, Of(process).Within({activity.busy.span().end_ns, start_ns}));
  }
}

void UnobservedGaps::Finish() {
  for (const auto& [activity, process] : last_processes_) {
    AddTo(activity->unobserved_outside_ns,
          Of(process).Within({activity->busy.span().end_ns, run_.end_ns}));
  }
}

}  // namespace wg::analysis
