#include "model/ranks/blame.h"

#include <algorithm>
#include <tuple>

namespace wg::model {
namespace {

using collectives::Call;

// The calls of one member between two meetings are searched this far back.
constexpr uint32_t kMostCallsBetween = 2048;

class Blamer {
 public:
  explicit Blamer(RankStretch& stretch)
      : stretch_(stretch), calls_(stretch.traffic.calls), histories_(calls_.size()) {
    for (const collectives::Member& member : stretch.traffic.members) NoteHistory(member);
  }

  void Run() {
    const auto waited_more_ns = [&](uint32_t index) {
      return histories_[calls_[index].awaited].waited_ns - histories_[index].waited_ns;
    };
    // When it ended, the call that it was for, and its own.
    std::vector<std::tuple<int64_t, uint32_t, uint32_t>> waits;
    for (uint32_t index = 0; index < calls_.size(); ++index) {
      const uint32_t awaited = calls_[index].awaited;
      if (awaited != collectives::kNone && waited_more_ns(index) > 0)
        waits.emplace_back(calls_[awaited].common_start_ns(), awaited, index);
    }
    // A wait ends before those that it causes do.
    std::ranges::sort(waits);
    uint32_t last = collectives::kNone, culprit = collectives::kNone;
    for (const auto& [end_ns, awaited, index] : waits) {
      const Call& call = calls_[index];
      if (std::exchange(last, awaited) != awaited) culprit = MainCulprit(awaited);
      if (culprit == collectives::kNone || culprit == call.member) continue;
      stretch_.costs[index].passed_on_ns = std::min(waited_more_ns(index), call.wait_ns);
      stretch_.costs[index].passed_to = culprit;
    }
  }

 private:
  // What lies between a call and its member's previous one with the same ranks.
  struct History {
    uint32_t first = 0, end = 0;  // In Member::calls.
    int64_t waited_ns = 0;
  };

  // Both directions between two ranks are one conversation.
  Key<2> ConversationOf(uint32_t index) const {
    const Call& call = calls_[index];
    const collectives::Meeting& meeting = stretch_.traffic.meetings[call.meeting];
    if (!meeting.is_message) return {call.communicator, kNull};
    const auto met = stretch_.traffic.CallsOf(meeting);
    return {kNull, calls_[met[met[0] == index ? 1 : 0]].member};
  }

  void NoteHistory(const collectives::Member& member) {
    KeyMap<2, std::pair<uint32_t, int64_t>> latest;  // The place after it, and the waits so far.
    int64_t waited_ns = 0;
    for (uint32_t place = 0; place < member.calls.size(); ++place) {
      const uint32_t index = member.calls[place];
      if (calls_[index].meeting == collectives::kNone) continue;
      auto& [first, before_ns] = latest[ConversationOf(index)];
      histories_[index] = {first, place, waited_ns - before_ns};
      AddTo(waited_ns, stretch_.costs[index].exposed_wait_ns);
      first = place + 1;
      before_ns = waited_ns;
    }
  }

  uint32_t MainCulprit(uint32_t late) const {
    const History& history = histories_[late];
    const std::vector<uint32_t>& own = stretch_.traffic.members[calls_[late].member].calls;
    std::map<uint32_t, double> blamed;
    for (uint32_t place = history.end - std::min(history.end - history.first, kMostCallsBetween);
         place < history.end; ++place) {
      const double exposed =
          Ratio(stretch_.costs[own[place]].exposed_wait_ns, calls_[own[place]].wait_ns);
      stretch_.ForEachCause(own[place], [&](uint32_t member, int64_t time_ns) {
        blamed[member] += exposed * static_cast<double>(time_ns);
      });
    }
    const auto most =
        std::ranges::max_element(blamed, {}, [](const auto& each) { return each.second; });
    return most != blamed.end() ? most->first : collectives::kNone;
  }

  RankStretch& stretch_;
  const std::vector<Call>& calls_;
  std::vector<History> histories_;
};

}  // namespace

void PassOnBlame(RankStretch& stretch) { Blamer(stretch).Run(); }

}  // namespace wg::model
