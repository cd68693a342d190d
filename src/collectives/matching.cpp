#include "collectives/matching.h"

#include <algorithm>
#include <numeric>

#include "collectives/clocks.h"

namespace wg::collectives {
namespace {

// A call has waited for the last of the others that began before it ended. The root of a small
// broadcast, for one, does not wait for the last rank.
void SplitTimes(Traffic& traffic, std::span<const uint32_t> met, std::vector<uint32_t>& by_start) {
  by_start.clear();
  std::ranges::copy_if(met, std::back_inserter(by_start),
                       [&](uint32_t index) { return traffic.calls[index].timed(); });
  if (by_start.size() < 2) return;
  const auto start_of = [&](uint32_t index) { return traffic.calls[index].common_start_ns(); };
  std::ranges::sort(by_start, {}, start_of);
  for (const uint32_t index : by_start) {
    Call& call = traffic.calls[index];
    const uint32_t last =
        NeedsAll(call.operation)
            ? by_start.back()
            : std::ranges::upper_bound(by_start, call.seen_until_ns(), {}, start_of)[-1];
    const int64_t wait_ns = std::min(start_of(last) - call.common_start_ns(), call.duration_ns());
    if (wait_ns <= call.wait_ns) continue;
    call.wait_ns = wait_ns;
    call.awaited = wait_ns > 0 ? last : kNone;
  }
}

void AddMeetings(const Group& group, Traffic& traffic) {
  const std::vector<Turn>& leading = group.channels[0].turns;
  std::vector<std::vector<uint32_t>> calls(leading.size());
  const auto index_of = [&](const Turn& turn) {
    return static_cast<uint32_t>(turn.call - traffic.calls.data());
  };
  for (size_t i = 0; i < leading.size(); ++i) calls[i].push_back(index_of(leading[i]));
  for (const Channel& channel : std::span(group.channels).subspan(1)) {
    for (const auto& [i, j] : Pair(leading, channel.turns, group.relation))
      calls[i].push_back(index_of(channel.turns[j]));
  }
  std::vector<uint32_t> scratch;
  for (const std::vector<uint32_t>& met : calls) {
    if (met.size() < 2) continue;
    for (const uint32_t index : met) {
      uint32_t& meeting = traffic.calls[index].meeting;
      if (meeting == kNone) meeting = static_cast<uint32_t>(traffic.meetings.size());
    }
    const Call& first = traffic.calls[met[0]];
    traffic.meetings.push_back(
        {static_cast<uint32_t>(traffic.met.size()), static_cast<uint32_t>(met.size()),
         group.relation == Relation::kSenderFirst || first.operation == Operation::kSend ||
             first.operation == Operation::kRecv});
    traffic.met.insert(traffic.met.end(), met.begin(), met.end());
    SplitTimes(traffic, met, scratch);
  }
}

void AddCommunicator(const Group& group, Traffic& traffic) {
  const auto number = static_cast<uint32_t>(traffic.communicators.size());
  Communicator& communicator = traffic.communicators.emplace_back();
  for (const Channel& channel : group.channels) {
    communicator.members.push_back(channel.member);
    communicator.places.push_back(kNull);
    for (const Turn& turn : channel.turns) {
      Call& call = traffic.calls[turn.call - traffic.calls.data()];
      if (call.communicator == kNone) call.communicator = number;
    }
  }
}

}  // namespace

void Match(Traffic& traffic) {
  Channels channels = ChannelsOf(traffic);
  AlignClocks(channels, traffic);
  for (const Group& group : channels.groups) AddMeetings(group, traffic);
  for (const Group& group : InferGroups(traffic, std::move(channels.loose))) {
    AddCommunicator(group, traffic);
    AddMeetings(group, traffic);
  }
  traffic.CompleteSizes();
}

int64_t RemainingSkewNs(const Traffic& traffic) {
  if (traffic.clock_offsets_ns.empty()) return kNull;
  const auto clock_of = [&](const Call& call) { return traffic.members[call.member].clock; };
  const auto moved_end = [&](const Call& call) {
    const int64_t offset_ns = traffic.clock_offsets_ns[clock_of(call)];
    return __int128{call.end_ns} + (offset_ns != kNull ? offset_ns : 0);
  };
  std::vector<int64_t> exact, others;
  for (const Meeting& meeting : traffic.meetings) {
    const Call& first = traffic.calls[traffic.met[meeting.first]];
    for (const uint32_t index : traffic.CallsOf(meeting)) {
      const Call& call = traffic.calls[index];
      if (!first.timed() || !call.timed() || clock_of(call) == clock_of(first)) continue;
      const __int128 apart_ns = moved_end(call) - moved_end(first);
      (NeedsAll(call.operation) ? exact : others)
          .push_back(static_cast<int64_t>(
              std::min<__int128>(std::max(apart_ns, -apart_ns), store::kMaxTimeNs)));
    }
  }
  std::vector<int64_t>& distances = exact.empty() ? others : exact;
  if (distances.empty()) return kNull;
  const auto most = distances.begin() + std::ssize(distances) * 9 / 10;
  std::ranges::nth_element(distances, most);
  return *most;
}

}  // namespace wg::collectives
