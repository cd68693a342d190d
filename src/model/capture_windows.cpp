#include "model/capture_windows.h"

#include <algorithm>

#include "store/scan.h"
#include "store/source.h"

namespace wg::model {

CaptureWindows::CaptureWindows(const store::Trace& trace) : off_{{kNull, {}}} {
  // An imported trace has a window for each cycle of the program's own profiler.
  if (trace.RowCount(store::TableId::windows) == 0) return;
  const auto runs = store::ReadAll<store::RunRow>(trace);
  if (std::ranges::none_of(runs, store::IsRecording)) return;
  std::map<int64_t, TimeSpans> off = CaptureOff(trace);
  const auto of_all = off.find(kNull);
  if (of_all == off.end()) return;
  const std::vector<TimeSpan>& gaps = of_all->second.all();
  const TimeSpan run = Extent(trace);
  total_ns_ = OrElse(run.length_ns(), 0) - of_all->second.Within(run);
  count_ = std::ssize(gaps) + 1 - std::ranges::count(gaps, -kNever, &TimeSpan::start_ns) -
           std::ranges::count(gaps, kNever, &TimeSpan::end_ns);
  if (count_ == 0) return;
  // The recorder opens the first window a moment after the run began.
  constexpr int64_t kMomentNs = 100'000'000;
  const auto later = of_all->second.Touching({Clamped(WideSum{run.start_ns} + kMomentNs), kNever});
  if (runs[0].exit_code == kNull && runs[0].signal == kNull) {
    first_gap_ns_ = -kNever;  // It may have been joined, or cut out of a longer run.
  } else if (!later.empty()) {
    first_gap_ns_ = later.front().start_ns;
  }
  for (auto& [process, own] : off) {
    if (process == kNull) continue;
    std::vector<TimeSpan> both = own.all();
    both.insert(both.end(), gaps.begin(), gaps.end());
    own = TimeSpans(std::move(both));
  }
  off_ = std::move(off);
}

const TimeSpans& CaptureWindows::OffIn(int64_t process) const {
  const auto found = off_.find(process);
  return found != off_.end() ? found->second : off_.at(kNull);
}

bool CaptureWindows::Cuts(int64_t process, TimeSpan span) const {
  // The recorder notes the time of a window just before it tells the probes.
  constexpr int64_t kLagNs = 200'000;
  return cut_anywhere() &&
         !OffIn(process).Touching({Clamped(WideSum{span.start_ns} - kLagNs), span.end_ns}).empty();
}

}  // namespace wg::model
