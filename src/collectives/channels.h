// Each member's calls, sorted by whom they may be with.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "collectives/pairing.h"

namespace wg::collectives {

// The calls of one member that come in the same order on the other side.
struct Channel {
  uint32_t member;
  std::vector<Turn> turns;
};

// The channels of members that talk to one another. The first has most calls, or is the sender's.
struct Group {
  Relation relation;
  std::vector<Channel> channels;
};

struct Channels {
  std::vector<Group> groups;
  // Those of kernels with no known communicator, one for each stream. They hold only timed calls.
  std::vector<Channel> loose;
};

// The members by their ranks within the communicator, as far as those are known.
std::map<int64_t, uint32_t> PlacesIn(const Traffic& traffic, uint32_t communicator);

// With the size that the other ranks must have too.
Turn TurnOf(const Call& call);

Channels ChannelsOf(const Traffic& traffic);

// Turns the loose channels whose calls end together into groups. The clocks must be aligned.
std::vector<Group> InferGroups(const Traffic& traffic, std::vector<Channel> loose);

}  // namespace wg::collectives
