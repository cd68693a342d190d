#include "analysis/ranks/selected_calls.h"

#include <fmt/core.h>

#include "analysis/ranks/names.h"
#include "analysis/table/units.h"

namespace wg::analysis {

void SelectedCalls::ForEachStretch(const std::function<void(const RankStretch&)>& visit) {
  ForEachRankStretch(selection_.trace(), selection_.window(), {}, [&](const RankStretch& stretch) {
    missing_ranks_ = stretch.traffic.missing_ranks;
    for (const collectives::Call& call : stretch.traffic.calls) {
      if (!call.timed() || !Selects(stretch, call)) continue;
      ++calls_;
      unmatched_ += call.wait_ns == kNull;
      shares_device_ |= stretch.traffic.members[call.member].shares_device;
    }
    visit(stretch);
  });
}

bool SelectedCalls::IsInSpan(const RankStretch& stretch, const collectives::Call& call) const {
  return stretch.Owns(call) &&
         selection_.window().Touches(call.timed() ? TimeSpan{call.start_ns, call.end_ns}
                                                  : TimeSpan{call.launch_ns, call.launch_ns});
}

std::vector<std::string> SelectedCalls::Notes() const {
  std::vector<std::string> notes;
  if (!missing_ranks_.empty()) {
    notes.push_back(MissingRanksInWords(missing_ranks_) +
                    " Waiting for a missing rank counts as transferring.");
  }
  if (unmatched_ > 0) {
    notes.push_back(fmt::format(
        "no other rank's side was found for {} of {}, so all their time counts as transferring.",
        FormatCount(unmatched_), Counted(calls_, "call")));
  }
  if (shares_device_)
    notes.emplace_back(
        "the ranks share a GPU and take turns on it, so bandwidths say nothing of a network.");
  return notes;
}

}  // namespace wg::analysis
