#include <algorithm>
#include <set>

#include "model/job/build.h"
#include "model/job/quantiles.h"

namespace wg::model {
namespace {

// A framework launches many different kernels, and spends long on the dispatch of each.
bool UsesFramework(const Process& process) {
  constexpr size_t kManyKernels = 8;
  std::set<uint32_t> names;
  for (size_t i = 0; i < process.tasks.size(); i += process.tasks.size() / 1000 | 1) {
    names.insert(process.tasks[i].name);
  }
  return names.size() >= kManyKernels;
}

// Whether nearly all work waited far longer than its launch took, as it does behind a full queue.
bool QueueIsAlwaysDeep(const Process& process) {
  constexpr int64_t kDeepLaunches = 32;
  int64_t deep = 0, sampled = 0;
  for (size_t i = 0; i < process.called_tasks; i += process.called_tasks / 1000 | 1, ++sampled) {
    const Task& task = process.tasks[i];
    const ApiCall& call = process.calls[task.call];
    deep += (task.start_ns - call.start_ns) / kDeepLaunches > call.duration_ns() &&
            (i == 0 || process.tasks[i - 1].call != task.call);
  }
  return 20 * deep > 19 * sampled;
}

}  // namespace

void MeasureHost(Process& process) {
  Quantiles launches, gaps;
  const std::vector<ApiCall>& calls = process.calls;
  const size_t stride = calls.size() / 20'000 | 1;
  for (size_t i = 0; i < calls.size(); i += stride) {
    if (calls[i].kind != CallKind::kLaunch) continue;
    launches.Add(calls[i].duration_ns());
    if (i > 0 && calls[i - 1].kind == CallKind::kLaunch && calls[i - 1].thread == calls[i].thread) {
      gaps.Add(calls[i].start_ns - calls[i - 1].end_ns);
    }
  }
  // Behind a full queue, most launches wait. If all of them do, none shows what a launch takes.
  const int64_t quick_ns = std::min<int64_t>(launches.Percentile(5, 5'000),
                                             QueueIsAlwaysDeep(process) ? 5'000 : 1'000'000);
  process.typical.launch_ns = std::min(launches.Median(5'000), 3 * quick_ns);

  const int64_t gap_ns = std::min<int64_t>(gaps.Median(0), 1'000'000);
  process.typical.of_framework = UsesFramework(process);
  if (process.typical.of_framework) {
    process.typical.long_gap_ns = std::clamp<int64_t>(15 * gap_ns, 30'000, 500'000);
  } else {
    // A plain loop with long gaps between all its launches is working, not dispatching.
    process.typical.long_gap_ns =
        gap_ns > 30'000 ? 30'000 : std::clamp<int64_t>(10 * gap_ns, 20'000, 150'000);
  }
}

}  // namespace wg::model
