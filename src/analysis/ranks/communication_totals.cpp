#include "analysis/ranks/communication_totals.h"

namespace wg::analysis::explain {

void CommunicationTotals::Add(const RankStretch& stretch, const RankFilter& filter, TimeSpan window,
                              const TimeSpans& left_out) {
  using collectives::Operation;
  // Sizes that differ in every call would make a kind of each.
  constexpr size_t kMostKinds = 10'000;
  const collectives::Traffic& traffic = stretch.traffic;
  missing_ranks = traffic.missing_ranks;
  for (const collectives::Member& member : traffic.members) {
    if (member.calls.empty() || !filter.Passes(member)) continue;
    shares_device |= member.shares_device;
    Rank& rank = ranks[{member.process, member.device}];
    if (const auto compute = stretch.compute.find({member.process, member.device});
        compute != stretch.compute.end())
      AddTo(rank.compute_ns, compute->second.Within(window.ClippedTo(stretch.span)));
    for (const uint32_t index : member.calls) {
      const collectives::Call& call = traffic.calls[index];
      if (!call.timed() || !stretch.Owns(call) || call.start_ns < window.start_ns ||
          call.start_ns >= window.end_ns ||
          left_out.Within({call.start_ns, call.start_ns + 1}) > 0) {
        continue;
      }
      const CallCost& cost = stretch.costs[index];
      AddTo(rank.wait_ns, cost.exposed_wait_ns);
      AddTo(rank.transfer_ns, cost.exposed_transfer_ns);
      if (call.on_host) AddTo(rank.on_host_ns, cost.exposed_wait_ns + cost.exposed_transfer_ns);
      if (call.wait_ns == kNull) AddTo(rank.unmatched_ns, cost.exposed_transfer_ns);
      has_unknown_groups |= call.communicator == collectives::kNone ||
                            traffic.communicators[call.communicator].name.empty();
      if (IsMessage(call.operation)) AddTo(rank.message_wait_ns, cost.exposed_wait_ns);
      rank.is_stage |= call.operation == Operation::kSend || call.operation == Operation::kRecv;
      stretch.ForEachCause(index, [&](uint32_t culprit, int64_t time_ns) {
        caused_ns[traffic.members[culprit].process] +=
            Ratio(cost.exposed_wait_ns, call.wait_ns) * static_cast<double>(time_ns);
      });
      const Key<3> key{static_cast<int64_t>(call.operation), call.kind, call.bytes};
      if (kinds.size() == kMostKinds && !kinds.contains(key)) continue;
      Kind& kind = kinds.try_emplace(key, call, member.process).first->second;
      AddTo(kind.exposed_ns, cost.exposed_transfer_ns);
      AddTo(kind.transfer_ns, call.transfer_ns());
      kind.bus_bytes += traffic.BusBytes(call);
      ++kind.calls;
    }
  }
}

int64_t CommunicationTotals::Mean(int64_t Exposed::* part) const {
  WideSum sum = 0;
  for (const auto& [key, rank] : ranks) sum += rank.*part;
  return ranks.empty() ? 0 : Clamped(sum / std::ssize(ranks));
}

int64_t CommunicationTotals::MeanBubbleNs() const {
  WideSum sum = 0;
  for (const auto& [key, rank] : ranks) sum += rank.is_stage ? rank.message_wait_ns : 0;
  return ranks.empty() ? 0 : Clamped(sum / std::ssize(ranks));
}

}  // namespace wg::analysis::explain
