#include "collectives/channels.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/key_map.h"

namespace wg::collectives {

Turn TurnOf(const Call& call) {
  using enum Operation;
  const bool may_differ = call.operation == kAllToAll || call.operation == kGather ||
                          call.operation == kScatter || call.operation == kSendRecv ||
                          (call.on_host && HasParts(call.operation));
  return {&call, call.sequence,
          may_differ            ? kNull
          : call.bytes != kNull ? call.bytes
                                : call.part_bytes};
}

std::map<int64_t, uint32_t> PlacesIn(const Traffic& traffic, uint32_t number) {
  const Communicator& communicator = traffic.communicators[number];
  std::map<int64_t, uint32_t> places;
  std::map<int64_t, int64_t> listed;
  for (int64_t place = 0; const int64_t rank : communicator.ranks) listed[rank] = place++;
  for (size_t i = 0; i < communicator.members.size(); ++i) {
    const uint32_t member = communicator.members[i];
    const auto found = listed.find(traffic.members[member].rank);
    const int64_t place = found != listed.end() ? found->second : communicator.places[i];
    if (place != kNull) places[place] = member;
  }
  if (places.size() == communicator.members.size() ||
      traffic.SizeOf(number) != std::ssize(communicator.members)) {
    return places;
  }
  // NCCL does not say where a rank stands in a split communicator. Most keep the job's order.
  std::vector<uint32_t> members = communicator.members;
  std::ranges::sort(members, {}, [&](uint32_t member) {
    return std::pair(traffic.members[member].rank, traffic.members[member].device);
  });
  places.clear();
  for (const uint32_t member : members) places.emplace(places.size(), member);
  return places;
}

namespace {

void AddMessageGroups(const Traffic& traffic, std::vector<Group>& groups) {
  std::map<uint32_t, std::map<int64_t, uint32_t>> places;  // By communicator.
  KeyMap<3, size_t> indexes;                               // By that, sender and receiver.
  const size_t first = groups.size();
  for (const Message& message : traffic.messages) {
    const Call& call = traffic.calls[message.call];
    const auto [known, is_new] = places.try_emplace(call.communicator);
    if (is_new) known->second = PlacesIn(traffic, call.communicator);
    const auto peer = known->second.find(message.peer);
    if (peer == known->second.end() || peer->second == call.member) continue;
    const uint32_t sender = message.sends ? call.member : peer->second;
    const uint32_t receiver = message.sends ? peer->second : call.member;
    const size_t index =
        indexes.try_emplace({call.communicator, sender, receiver}, groups.size()).first->second;
    if (index == groups.size()) groups.push_back({Relation::kSenderFirst, {{sender}, {receiver}}});
    // MPI may receive into a larger buffer.
    groups[index].channels[message.sends ? 0 : 1].turns.push_back(
        {&call, message.sequence, call.on_host ? kNull : message.bytes});
  }
  for (Group& group : std::span(groups).subspan(first)) {
    for (Channel& channel : group.channels) {
      std::ranges::stable_sort(channel.turns, {},
                               [](const Turn& turn) { return turn.call->launch_ns; });
    }
  }
}

void PutBusiestFirst(Group& group) {
  const auto size_of = [](const Channel& channel) { return channel.turns.size(); };
  std::swap(group.channels.front(), *std::ranges::max_element(group.channels, {}, size_of));
}

// Numbers mean nothing across two runs, or across the devices of one process, which count together.
void DropDoubtfulSequences(const Traffic& traffic, Group& group) {
  std::set<std::pair<int64_t, int64_t>> seen;
  const bool are_distinct = std::ranges::all_of(group.channels, [&](const Channel& channel) {
    const Member& member = traffic.members[channel.member];
    return seen
        .insert(member.rank != kNull ? std::pair(kNull, member.rank)
                                     : std::pair<int64_t, int64_t>(member.source, member.process))
        .second;
  });
  if (are_distinct) return;
  for (Channel& channel : group.channels) {
    for (Turn& turn : channel.turns) turn.sequence = kNull;
  }
}

bool TakeTurns(const Member& one, const Member& other) {
  return one.shares_device && one.source == other.source && one.device == other.device;
}

}  // namespace

Channels ChannelsOf(const Traffic& traffic) {
  Channels channels;
  std::vector<Group>& groups = channels.groups;
  groups.resize(traffic.communicators.size(), {Relation::kSameGroup});
  for (uint32_t member = 0; member < traffic.members.size(); ++member) {
    KeyMap<3, size_t> loose;
    for (const uint32_t index : traffic.members[member].calls) {
      const Call& call = traffic.calls[index];
      if (call.has_messages || call.operation == Operation::kWait) continue;
      if (call.communicator != kNone && !IsMessage(call.operation)) {
        std::vector<Channel>& known = groups[call.communicator].channels;
        if (known.empty() || known.back().member != member) known.push_back({member});
        known.back().turns.push_back(TurnOf(call));
      } else if (call.timed()) {
        // A graph's nodes run on whichever stream is free.
        const Key<3> key{call.in_graph ? kNull : call.stream, call.on_host, call.communicator};
        const size_t place = loose.try_emplace(key, channels.loose.size()).first->second;
        if (place == channels.loose.size()) channels.loose.push_back({member});
        channels.loose[place].turns.push_back(TurnOf(call));
      }
    }
  }
  std::erase_if(groups, [](const Group& group) { return group.channels.empty(); });
  for (Group& group : groups) PutBusiestFirst(group);
  AddMessageGroups(traffic, groups);
  for (Group& group : groups) DropDoubtfulSequences(traffic, group);
  for (Channel& channel : channels.loose)
    std::ranges::stable_sort(channel.turns, {}, [](const Turn& turn) { return turn.call->end_ns; });
  return channels;
}

std::vector<Group> InferGroups(const Traffic& traffic, std::vector<Channel> loose) {
  // A rank's groups are among the latest that its neighbours began or joined.
  constexpr size_t kMostCandidates = 128;
  std::ranges::stable_sort(
      loose, {}, [&](const Channel& channel) { return traffic.members[channel.member].rank; });
  std::vector<Group> groups;
  std::vector<size_t> recent;
  for (Channel& channel : loose) {
    const auto fits = [&](size_t index) {
      Group& group = groups[index];
      if (group.channels.back().member == channel.member) return false;
      const Channel& first = group.channels[0];
      if (TakeTurns(traffic.members[first.member], traffic.members[channel.member]) &&
          RunTogether(first.turns, channel.turns)) {
        group.relation = Relation::kSameGroup;
        return true;
      }
      return EndTogether(first.turns, channel.turns);
    };
    const auto found = std::ranges::find_if(recent, fits);
    if (found == recent.end()) {
      recent.insert(recent.begin(), groups.size());
      groups.push_back({Relation::kUnknown});
      recent.resize(std::min(recent.size(), kMostCandidates));
    } else {
      std::rotate(recent.begin(), found, found + 1);
    }
    groups[recent.front()].channels.push_back(std::move(channel));
  }
  std::erase_if(groups, [](const Group& group) { return group.channels.size() < 2; });
  for (Group& group : groups) PutBusiestFirst(group);
  return groups;
}

}  // namespace wg::collectives
