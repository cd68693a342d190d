#include "model/ranges/range_cover.h"

#include "store/scan.h"

namespace wg::model {

using store::RangeRow;

RangeCover::RangeCover(const store::Trace& trace, const std::vector<bool>& chosen) {
  const auto columns = store::Columns(&RangeRow::name, &RangeRow::start_ns, &RangeRow::end_ns,
                                      &RangeRow::process, &RangeRow::thread, &RangeRow::end_thread);
  store::Scan<RangeRow>(trace, columns, [&](const RangeRow& range) {
    if (!chosen[range.name.id] || range.start_ns == kNull) return;
    spans_[{range.process, ThreadCoveredBy(range)}].push_back(
        {range.start_ns, OrElse(range.end_ns, kNever)});
  });
  for (auto thread = spans_.begin(); thread != spans_.end(); ++thread) {
    std::ranges::sort(thread.value(), {}, &TimeSpan::start_ns);
    int64_t latest_ns = -kNever;
    for (TimeSpan& span : thread.value())
      span.end_ns = latest_ns = std::max(latest_ns, span.end_ns);
  }
}

bool RangeCover::CoversOn(const Key<2>& thread, int64_t time_ns) const {
  const auto found = spans_.find(thread);
  if (found == spans_.end()) return false;
  const auto later = std::ranges::upper_bound(found->second, time_ns, {}, &TimeSpan::start_ns);
  return later != found->second.begin() && time_ns < std::prev(later)->end_ns;
}

}  // namespace wg::model
