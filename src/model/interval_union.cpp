#include "model/interval_union.h"

#include <algorithm>
#include <cmath>

namespace wg::model {

int64_t IntervalUnion::covered_ns() const {
  IntervalUnion merged = *this;
  merged.MergeLate();
  int64_t total_ns = folded_ns_;
  for (const TimeSpan& stretch : merged.stretches_) total_ns += stretch.length_ns();
  return total_ns;
}

void IntervalUnion::AddLate(TimeSpan interval) {
  if (interval.start_ns < folded_span_.end_ns) {
    // Where the folded stretches lay is forgotten: assume that it overlaps their share of itself.
    exact_ = false;
    folded_span_.Include(interval.start_ns);
    const int64_t cut_ns = std::min(interval.end_ns, folded_span_.end_ns);
    const int64_t free_ns = folded_span_.length_ns() - folded_ns_;
    const double share = Ratio(cut_ns - interval.start_ns, folded_span_.length_ns());
    folded_ns_ += std::min<int64_t>(free_ns, std::llround(share * static_cast<double>(free_ns)));
    if (cut_ns == interval.end_ns) return;
    interval.start_ns = cut_ns;
  }
  late_.push_back(interval);
  if (late_.size() > memory_ / 2) Fold();
}

void IntervalUnion::MergeLate() {
  if (late_.empty()) return;
  std::ranges::stable_sort(late_, {}, &TimeSpan::start_ns);
  const auto first =
      std::ranges::lower_bound(stretches_, late_.front().start_ns, {}, &TimeSpan::start_ns);
  const std::vector<TimeSpan> displaced(first, stretches_.end());
  stretches_.erase(first, stretches_.end());
  auto late = late_.begin();
  for (const TimeSpan& stretch : displaced) {
    while (late != late_.end() && late->start_ns <= stretch.start_ns) Extend(stretches_, *late++);
    Extend(stretches_, stretch);
  }
  while (late != late_.end()) Extend(stretches_, *late++);
  late_.clear();
}

void IntervalUnion::Fold() {
  MergeLate();
  if (stretches_.size() < 2 * memory_) return;
  const auto kept = stretches_.end() - static_cast<ptrdiff_t>(memory_);
  for (auto stretch = stretches_.begin(); stretch != kept; ++stretch) {
    folded_ns_ += stretch->length_ns();
  }
  folded_span_.Include(stretches_.front().start_ns);
  folded_span_.Include(std::prev(kept)->end_ns);
  stretches_.erase(stretches_.begin(), kept);
}

}  // namespace wg::model
