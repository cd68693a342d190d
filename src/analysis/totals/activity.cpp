#include "analysis/totals/activity.h"

#include "model/device_work.h"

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

std::map<Key<1>, Activity> ActivityByDevice(const Selection& selection,
                                            const ObservedTime& observed) {
  const auto edge = [](int64_t device, int64_t time_ns, int64_t process) {
    return Work{.start_ns = time_ns,
                .end_ns = time_ns,
                .device = device,
                .process = process,
                .table = store::TableId::kernels,
                .count = 0};
  };
  WindowEdges edges;
  // Where a filter chooses among a device's work, the time between is not idle.
  if ((selection.kinds() & (kByStream | kByKernel | kByRange)) == 0) {
    const TimeSpan window = selection.window();
    for (const auto& [device, beside] : WorkBeside(selection)) {
      if (beside.has_earlier) edges.at_start.push_back(edge(device, window.start_ns, kNull));
      if (beside.next_start_ns == kNull) continue;
      edges.at_end.push_back(edge(device, window.end_ns, beside.next_process));
    }
  }
  auto activities =
      ActivityBy(selection, observed, [](const Work& work) { return Key<1>{work.device}; }, edges);
  // All the work of these lies on one side of the window.
  std::erase_if(activities, [](const auto& entry) {
    const Activity& work = entry.second;
    return work.kernels + work.copies + work.memsets + work.graphs == 0 && work.span_ns() == 0;
  });
  return activities;
}

int64_t MeanUnobservedNs(const std::map<Key<1>, Activity>& devices) {
  int64_t total_ns = 0;
  for (const auto& [device, work] : devices) AddTo(total_ns, work.unobserved_in_run_ns());
  return OrElse(Mean(total_ns, std::ssize(devices)), 0);
}

}  // namespace wg::analysis
