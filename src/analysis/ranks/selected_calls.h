// The walk that the views of collectives and ranks share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/model_names.h"
#include "model/ranks/rank_times.h"

namespace wg::analysis {

class SelectedCalls {
 public:
  explicit SelectedCalls(const Selection& selection) : selection_(selection), filter_(selection) {}

  void ForEachStretch(const std::function<void(const RankStretch&)>& visit);
  // Whether it is the stretch's own and lies in the span, whatever its rank.
  bool IsInSpan(const RankStretch& stretch, const collectives::Call& call) const;
  bool Selects(const RankStretch& stretch, const collectives::Call& call) const {
    return IsInSpan(stretch, call) && filter_.Passes(stretch.traffic.members[call.member]);
  }
  const RankFilter& filter() const { return filter_; }

  // What limits the figures. Known after ForEachStretch.
  std::vector<std::string> Notes() const;

 private:
  Selection selection_;
  RankFilter filter_;
  std::vector<int64_t> missing_ranks_;
  int64_t calls_ = 0, unmatched_ = 0;
  bool shares_device_ = false;
};

}  // namespace wg::analysis
