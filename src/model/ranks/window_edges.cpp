#include "model/ranks/window_edges.h"

#include <algorithm>

namespace wg::model {
namespace {

// One rank may launch its side of a call this long before another does.
constexpr int64_t kFarthestAheadNs = 500'000'000;

// When any member of a communicator was not captured. With no communicator, any of the job.
class GroupGaps {
 public:
  GroupGaps(const CaptureWindows& windows, const collectives::Traffic& traffic)
      : windows_(windows), traffic_(traffic) {
    for (const collectives::Call& call : traffic.calls) {
      span_.Include(call.launch_ns);
      span_.Include(call.end_ns);
    }
    span_ = Widened(span_);
  }

  static TimeSpan Widened(TimeSpan span) {
    return {Clamped(WideSum{span.start_ns} - kFarthestAheadNs),
            Clamped(WideSum{span.end_ns} + kFarthestAheadNs)};
  }

  const TimeSpans& Of(uint32_t communicator) {
    const auto [entry, is_new] = gaps_.try_emplace(communicator);
    if (!is_new) return entry->second;
    std::vector<TimeSpan> spans;
    const auto add = [&](const collectives::Member& member) {
      if (member.calls.empty()) return;
      std::ranges::copy(windows_.OffIn(member.process).Touching(span_), std::back_inserter(spans));
    };
    if (communicator == collectives::kNone) {
      std::ranges::for_each(traffic_.members, add);
    } else {
      for (const uint32_t member : traffic_.communicators[communicator].members)
        add(traffic_.members[member]);
    }
    return entry->second = TimeSpans(std::move(spans));
  }

 private:
  const CaptureWindows& windows_;
  const collectives::Traffic& traffic_;
  TimeSpan span_;
  std::map<uint32_t, TimeSpans> gaps_;
};

}  // namespace

void LeaveOutWindowEdges(const CaptureWindows& windows, collectives::Traffic& traffic) {
  using collectives::kNone;
  if (!windows.cut_anywhere() || traffic.meetings.empty()) return;
  GroupGaps gaps(windows, traffic);
  const auto members_of = [&](const collectives::Call& call) {
    return call.communicator != kNone ? traffic.communicators[call.communicator].members.size() : 2;
  };
  std::vector<bool> at_edge(traffic.calls.size());
  const auto judge = [&](std::span<const uint32_t> met, bool is_complete) {
    TimeSpan launches;
    for (const uint32_t index : met) {
      const collectives::Call& call = traffic.calls[index];
      launches.Include(OrElse(call.launch_ns, call.start_ns));
    }
    if (!is_complete) launches = GroupGaps::Widened(launches);
    if (gaps.Of(traffic.calls[met[0]].communicator).Touching(launches).empty()) return;
    for (const uint32_t index : met) at_edge[index] = true;
  };
  for (const collectives::Meeting& meeting : traffic.meetings) {
    const auto met = traffic.CallsOf(meeting);
    judge(met, meeting.is_message || met.size() >= members_of(traffic.calls[met[0]]));
  }
  for (uint32_t index = 0; index < traffic.calls.size(); ++index) {
    const collectives::Call& call = traffic.calls[index];
    if (call.timed() && call.meeting == kNone && members_of(call) > 1) judge({&index, 1}, false);
  }
  for (size_t index = 0; index < traffic.calls.size(); ++index) {
    collectives::Call& call = traffic.calls[index];
    // A kernel with several messages may have waited for a call that is left out.
    if (!at_edge[index] && (call.awaited == kNone || !at_edge[call.awaited])) continue;
    call.awaited = kNone;
    call.wait_ns = 0;
    if (at_edge[index]) call.start_ns = call.end_ns = call.wait_ns = kNull;
  }
}

}  // namespace wg::model
