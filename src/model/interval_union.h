#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/numbers.h"

namespace wg::model {

// The time covered by some intervals, in bounded memory. It remembers the latest `memory` stretches
// and folds older ones into a sum. So it is exact for intervals that come in order of their starts,
// and for those that come less than `memory` stretches late.
class IntervalUnion {
 public:
  explicit IntervalUnion(size_t memory = 16) : memory_(memory) {}

  void Add(int64_t start_ns, int64_t end_ns) {
    span_.Include(start_ns);
    span_.Include(end_ns);
    if (!stretches_.empty() && start_ns < stretches_.back().start_ns) {
      AddLate({start_ns, end_ns});
    } else if (Extend(stretches_, {start_ns, end_ns}); stretches_.size() >= 2 * memory_) {
      Fold();
    }
  }

  int64_t covered_ns() const;
  // From the first start to the last end.
  const TimeSpan& span() const { return span_; }
  bool exact() const { return exact_; }

 private:
  static void Extend(std::vector<TimeSpan>& stretches, const TimeSpan& next) {
    if (stretches.empty() || next.start_ns > stretches.back().end_ns) {
      stretches.push_back(next);
    } else {
      stretches.back().end_ns = std::max(stretches.back().end_ns, next.end_ns);
    }
  }
  void AddLate(TimeSpan interval);
  void MergeLate();
  void Fold();

  size_t memory_;
  TimeSpan span_;
  std::vector<TimeSpan> stretches_;  // Apart and in order.
  std::vector<TimeSpan> late_;
  TimeSpan folded_span_;
  int64_t folded_ns_ = 0;
  bool exact_ = true;
};

}  // namespace wg::model
