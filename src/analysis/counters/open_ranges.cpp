#include "analysis/counters/open_ranges.h"

#include <algorithm>

namespace wg::analysis {

OpenRanges::OpenRanges(const Selection& selection) {
  SweepRanges(selection.Without(kByTime), selection, *this);
}

void OpenRanges::Open(const SweptRange& range) {
  OfName& of_name = open_[{range.process, range.thread}][range.name];
  ++of_name.open;
  ++of_name.without_work;
}

void OpenRanges::Close(const SweptRange& range) {
  auto& names = open_[{range.process, range.thread}];
  if (--names[range.name].open == 0) names.erase(range.name);
}

void OpenRanges::Launch(const Work& work) {
  Names names;
  for (const int64_t thread : {work.thread, kAnyThread}) {
    for (auto& [name, of_name] : open_[{work.process, thread}]) {
      counts_[name] += std::min(std::exchange(of_name.without_work, 0), of_name.open);
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  const Names* now = &*distinct_.insert(std::move(names)).first;
  auto& changes = changes_[{work.process, work.thread}];
  if (changes.empty() || changes.back().second != now) changes.emplace_back(work.time_ns, now);
}

const std::vector<uint32_t>& OpenRanges::Around(const Work& work) const {
  const auto changes = changes_.find({work.process, work.thread});
  if (changes == changes_.end() || work.call_start_ns == kNull) return *distinct_.begin();
  const auto after = std::ranges::upper_bound(changes->second, work.call_start_ns, {},
                                              &std::pair<int64_t, const Names*>::first);
  return after == changes->second.begin() ? *distinct_.begin() : *std::prev(after)->second;
}

}  // namespace wg::analysis
