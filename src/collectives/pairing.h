// Pairs the calls of two members. Sequence numbers settle that where both have them. Otherwise it
// rests on two facts: calls come in the same order, and both sides of one are under way at once.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "collectives/traffic.h"

namespace wg::collectives {

// A call, or one message of it.
struct Turn {
  const Call* call;
  int64_t sequence;
  int64_t bytes;  // Null if the other side need not have the same.
};
using Turns = std::span<const Turn>;
// Places in the two lists, rising.
using Pairs = std::vector<std::pair<uint32_t, uint32_t>>;

enum class Relation : uint8_t {
  kSameGroup,
  kSenderFirst,
  kUnknown,  // Nothing says that the two talk to each other, so only calls that end together pair.
};

// Whether they could be the two sides of one call, whatever their times.
bool Agree(const Turn& left, const Turn& right);

Pairs PairBySequence(Turns left, Turns right);
// Of the timed calls. `shift_ns` is added to the times on the right.
Pairs PairByTime(Turns left, Turns right, Relation relation, int64_t shift_ns = 0);
// By sequence, and by time for the calls that have no number.
Pairs Pair(Turns left, Turns right, Relation relation);

// Whether enough calls end together to show that the two talk to each other.
bool EndTogether(Turns left, Turns right, int64_t shift_ns = 0);

// The same for two that take turns on one GPU, whose ends are a turn apart: whether nearly all the
// collectives of each, in the time that both have, overlap one of the other's.
bool RunTogether(Turns left, Turns right);

// The shift that makes the calls on the right end most exactly with calls on the left.
std::optional<int64_t> LikeliestShift(Turns left, Turns right);

}  // namespace wg::collectives
