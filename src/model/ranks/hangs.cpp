#include "model/ranks/hangs.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "collectives/channels.h"
#include "model/capture_windows.h"
#include "store/scan.h"
#include "store/source.h"

namespace wg::model {
namespace {

using collectives::Call;
using collectives::Traffic;

// A job that is killed while it runs well also leaves unfinished kernels: those of its last 100 ms.
constexpr int64_t kShortestHangNs = 1'000'000'000;
// How many of a rank's earlier calls show what it usually does.
constexpr size_t kMostHistory = 4096;

// Whether a call that a rank lacks was never made. Other tools record only a few steps.
bool SeesAllCalls(const store::Trace& trace) {
  return trace.RowCount(store::TableId::windows) == 0 &&
         std::ranges::all_of(store::ReadAll<store::RunRow>(trace), store::IsRecording);
}

class HangFinder {
 public:
  HangFinder(const store::Trace& trace, const RankStretch& stretch)
      : stretch_(stretch),
        traffic_(stretch.traffic),
        sees_all_(SeesAllCalls(trace)),
        windows_(trace) {}

  std::vector<Hang> Run() {
    std::map<uint32_t, std::pair<uint32_t, TimeSpan>> firsts;  // By communicator.
    for (const collectives::Member& member : traffic_.members) {
      const int64_t quiet_from_ns = LastEndIn(member);
      for (const uint32_t index : member.calls) {
        const Call& call = traffic_.calls[index];
        const TimeSpan span = call.unfinished
                                  ? TimeSpan{std::max(call.launch_ns, quiet_from_ns), member.end_ns}
                              : WasAborted(call) ? TimeSpan{call.start_ns, call.end_ns}
                                                 : TimeSpan();
        // Between capture windows the job may have gone on.
        if (span.length_ns() < kShortestHangNs ||
            span.length_ns() - windows_.OffIn(member.process).Within(span) < kShortestHangNs) {
          continue;
        }
        // Its later calls only queue behind this one.
        stuck_.insert(call.member);
        const auto [first, is_new] = firsts.try_emplace(call.communicator, index, span);
        const auto order_of = [](const Call& each) {
          return std::pair(each.sequence, each.launch_ns);
        };
        if (order_of(call) < order_of(traffic_.calls[first->second.first]))
          first->second = {index, span};
        break;
      }
    }
    std::vector<Hang> hangs;
    hangs.reserve(firsts.size());
    for (const auto& [communicator, first] : firsts)
      hangs.push_back(HangAt(first.first, first.second));
    std::ranges::sort(hangs, {}, [&](const Hang& hang) {
      const auto is_stuck = [&](uint32_t member) { return stuck_.contains(member); };
      return std::tuple(std::ranges::all_of(hang.absent, is_stuck),
                        std::ranges::any_of(hang.absent, is_stuck),
                        hang.absent.empty() && hang.without_file == 0, hang.span.start_ns);
    });
    return hangs;
  }

 private:
  int64_t LastEndIn(const collectives::Member& member) const {
    const auto found = stretch_.compute.find({member.process, member.device});
    int64_t end_ns = found != stretch_.compute.end() && !found->second.empty()
                         ? found->second.all().back().end_ns
                         : kNull;
    for (const uint32_t index : member.calls)
      end_ns = std::max(end_ns, traffic_.calls[index].end_ns);
    return end_ns;
  }

  // A timeout ends the kernel, though some rank never came.
  bool WasAborted(const Call& call) const {
    if (!sees_all_ || !call.timed() || call.duration_ns() < kShortestHangNs ||
        call.sequence == kNull || call.communicator == collectives::kNone ||
        !NeedsAll(call.operation)) {
      return false;
    }
    const size_t met =
        call.meeting != collectives::kNone ? traffic_.meetings[call.meeting].count : 1;
    return met < traffic_.communicators[call.communicator].members.size();
  }

  Hang HangAt(uint32_t index, TimeSpan span) const {
    const Call& call = traffic_.calls[index];
    Hang hang{.entered = {index}, .span = span};
    std::vector<uint32_t> expected(traffic_.members.size());
    std::iota(expected.begin(), expected.end(), 0);
    if (call.communicator != collectives::kNone) {
      const collectives::Communicator& communicator = traffic_.communicators[call.communicator];
      expected = communicator.members;
      hang.without_file = std::max(communicator.size, std::ssize(expected)) - std::ssize(expected);
      if (call.has_messages) KeepPeers(index, expected, hang);
    }
    for (const uint32_t member : expected) {
      if (member == call.member) continue;
      const std::vector<uint32_t>& calls = traffic_.members[member].calls;
      const auto own = std::ranges::find_if(calls, [&](uint32_t each) {
        const Call& other = traffic_.calls[each];
        if (other.communicator != call.communicator) return false;
        if (call.has_messages)
          return call.meeting != collectives::kNone && other.meeting == call.meeting;
        return call.sequence != kNull ? other.sequence == call.sequence : other.unfinished;
      });
      if (own != calls.end()) {
        hang.entered.push_back(*own);
      } else if (windows_.Cuts(
                     traffic_.members[member].process,
                     {call.launch_ns, std::max(call.launch_ns, span.end_ns - kShortestHangNs)})) {
        ++hang.without_file;  // It may have entered while capture was off.
      } else {
        hang.absent.push_back(member);
      }
    }
    std::ranges::sort(hang.entered, {},
                      [&](uint32_t each) { return traffic_.calls[each].launch_ns; });
    return hang;
  }

  void KeepPeers(uint32_t index, std::vector<uint32_t>& expected, Hang& hang) const {
    const auto places = PlacesIn(traffic_, traffic_.calls[index].communicator);
    std::set<uint32_t> peers;
    std::set<int64_t> unknown;
    for (const collectives::Message& message : traffic_.messages) {
      if (message.call != index) continue;
      const auto found = places.find(message.peer);
      found != places.end() ? void(peers.insert(found->second))
                            : void(unknown.insert(message.peer));
    }
    expected.assign(peers.begin(), peers.end());
    hang.without_file = std::ssize(unknown);
  }

  const RankStretch& stretch_;
  const Traffic& traffic_;
  bool sees_all_;
  CaptureWindows windows_;
  std::set<uint32_t> stuck_;  // Members.
};

bool AreAlike(const Call& one, const Call& other) {
  return collectives::Agree(collectives::TurnOf(one), collectives::TurnOf(other));
}

// The calls that a call's member made in its communicator before it, the latest first.
std::vector<const Call*> CallsBefore(const Traffic& traffic, const Call& call) {
  std::vector<const Call*> before;
  const std::vector<uint32_t>& calls = traffic.members[call.member].calls;
  auto each = std::ranges::find(calls.rbegin(), calls.rend(), &call - traffic.calls.data());
  for (++each; each != calls.rend() && before.size() < kMostHistory; ++each) {
    const Call& earlier = traffic.calls[*each];
    if (earlier.communicator == call.communicator && earlier.has_messages == call.has_messages)
      before.push_back(&earlier);
  }
  return before;
}

// The place in `before` of what came next, the last time that the calls ran most like the latest.
std::optional<size_t> UsualNext(const std::vector<const Call*>& before) {
  constexpr size_t kMostContext = 256;
  std::optional<size_t> best;
  for (size_t place = 1, longest = 0; place < before.size() && longest < kMostContext; ++place) {
    size_t length = 0;
    while (length < kMostContext && place + length < before.size() &&
           AreAlike(*before[length], *before[place + length]))
      ++length;
    if (length <= longest) continue;
    longest = length;
    best = place - 1;
  }
  return best;
}

Disagreement Judge(const Traffic& traffic, std::span<const uint32_t> met) {
  // The majority's call, if there is one.
  uint32_t common = met[0];
  for (int64_t lead = 0; const uint32_t index : met) {
    if (lead == 0) common = index;
    lead += AreAlike(traffic.calls[index], traffic.calls[common]) ? 1 : -1;
  }
  Disagreement found;
  for (const uint32_t index : met)
    (AreAlike(traffic.calls[index], traffic.calls[common]) ? found.usual : found.deviant)
        .push_back(index);
  const std::vector<const Call*> before = CallsBefore(traffic, traffic.calls[found.deviant[0]]);
  const std::optional<size_t> next = UsualNext(before);
  const auto is_next = [&](const std::vector<uint32_t>& calls) {
    return next && AreAlike(*before[*next], traffic.calls[calls[0]]);
  };
  if (found.usual.size() <= found.deviant.size()) {
    if (is_next(found.deviant)) std::swap(found.usual, found.deviant);
    found.is_sure = is_next(found.usual);
  }
  found.skipped = is_next(found.usual) && *next > 0 &&
                  AreAlike(*before[*next - 1], traffic.calls[found.deviant[0]]);
  return found;
}

}  // namespace

std::vector<Hang> FindHangs(const store::Trace& trace, const RankStretch& stretch) {
  return HangFinder(trace, stretch).Run();
}

std::vector<Disagreement> FindDisagreements(const Traffic& traffic) {
  std::vector<Disagreement> found;
  std::set<uint32_t> communicators;
  for (const collectives::Meeting& meeting : traffic.meetings) {
    const auto met = traffic.CallsOf(meeting);
    const Call& first = traffic.calls[met[0]];
    const auto agrees = [&](uint32_t index) {
      return first.on_host || AreAlike(first, traffic.calls[index]);
    };
    if (!std::ranges::all_of(met, agrees) && communicators.insert(first.communicator).second)
      found.push_back(Judge(traffic, met));
  }
  std::ranges::sort(found, {}, [&](const Disagreement& each) {
    return traffic.calls[each.deviant[0]].launch_ns;
  });
  return found;
}

const StackFrame* LineOf(const Traffic& traffic, const Call& call, const CallStacks& stacks) {
  const auto line_of = [&](const Call& each) {
    return stacks.OwnFrame(traffic.members[each.member].process, each.stack);
  };
  if (call.stack != kNull) return line_of(call);
  const std::vector<const Call*> before = CallsBefore(traffic, call);
  // Those that followed the same call count first.
  for (const bool same_order : {true, false}) {
    const StackFrame* found = nullptr;
    for (size_t i = 0; i < before.size(); ++i) {
      const StackFrame* line = before[i]->thread == call.thread && AreAlike(*before[i], call)
                                   ? line_of(*before[i])
                                   : nullptr;
      if (line == nullptr ||
          (same_order && (i + 1 == before.size() || !AreAlike(*before[i + 1], *before[0]))))
        continue;
      if (found != nullptr && (found->file != line->file || found->line != line->line))
        return nullptr;
      found = line;
    }
    if (found != nullptr) return found;
  }
  return nullptr;
}

}  // namespace wg::model
