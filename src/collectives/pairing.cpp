#include "collectives/pairing.h"

#include <algorithm>
#include <cstdlib>

namespace wg::collectives {
namespace {

// What clocks and time stamps may be off by.
constexpr int64_t kSlackNs = 20'000;
constexpr int64_t kCloseEndsNs = 50'000;
// Fewer calls than this fit some shift by chance.
constexpr int64_t kFewest = 3;
// Farther apart than any two hosts' clocks, and far from overflow.
constexpr int64_t kLargestShiftNs = int64_t{1} << 56;

int64_t Bounded(__int128 time_ns) {
  return static_cast<int64_t>(std::clamp<__int128>(time_ns, -kLargestShiftNs, kLargestShiftNs));
}

// How much later the right one ends.
int64_t EndsLater(const Turn& left, const Turn& right, int64_t shift_ns) {
  return Bounded(__int128{right.call->common_end_ns()} + shift_ns - left.call->common_end_ns());
}

// Whether `first` was over when `second` began.
bool IsOver(const Call& first, const Call& second, int64_t second_shift_ns, int64_t slack_ns) {
  return __int128{first.common_end_ns()} + slack_ns <
         __int128{second.common_start_ns()} + second_shift_ns;
}

bool AreClose(const Turn& left, const Turn& right, int64_t shift_ns) {
  const int64_t shorter_ns = std::min(left.call->duration_ns(), right.call->duration_ns());
  return std::abs(EndsLater(left, right, shift_ns)) <= std::max(kCloseEndsNs, shorter_ns / 10) &&
         !IsOver(*left.call, *right.call, shift_ns, kSlackNs / 10) &&
         !IsOver(*right.call, *left.call, -shift_ns, kSlackNs / 10);
}

// The place of the call whose end is nearest to that of `turn`. There must be one.
size_t Nearest(Turns turns, const Turn& turn, int64_t shift_ns) {
  const auto next = std::ranges::partition_point(
      turns, [&](const Turn& each) { return EndsLater(each, turn, shift_ns) > 0; });
  const bool earlier = next == turns.end() ||
                       (next != turns.begin() &&
                        EndsLater(next[-1], turn, shift_ns) < -EndsLater(*next, turn, shift_ns));
  return next - turns.begin() - (earlier ? 1 : 0);
}

// Those of `turns` that pass, in order of their starts, and their places.
struct Subset {
  template <class Passes>
  Subset(Turns all, Passes passes) {
    for (uint32_t i = 0; i < all.size(); ++i) {
      if (all[i].call->timed() && passes(all[i])) places.push_back(i);
    }
    std::ranges::stable_sort(places, {}, [&](uint32_t i) { return all[i].call->start_ns; });
    for (const uint32_t i : places) turns.push_back(all[i]);
  }

  std::vector<uint32_t> places;
  std::vector<Turn> turns;
};

Pairs PairClosest(Turns left, Turns right, int64_t shift_ns) {
  Pairs pairs;
  for (uint32_t j = 0; j < right.size() && !left.empty(); ++j) {
    const size_t i = Nearest(left, right[j], shift_ns);
    if (Agree(left[i], right[j]) && AreClose(left[i], right[j], shift_ns) &&
        Nearest(right, left[i], -shift_ns) == j) {
      pairs.emplace_back(i, j);
    }
  }
  return pairs;
}

// With `some_are_missing`, a call is passed over if the next one fits its partner far better.
Pairs PairInOrder(Turns left, Turns right, Relation relation, int64_t shift_ns,
                  bool some_are_missing) {
  const auto distance = [&](size_t i, size_t j) {
    return i < left.size() && j < right.size() && Agree(left[i], right[j])
               ? std::abs(EndsLater(left[i], right[j], shift_ns))
               : kLargestShiftNs;
  };
  Pairs pairs;
  for (uint32_t i = 0, j = 0; i < left.size() && j < right.size();) {
    const Call &one = *left[i].call, &other = *right[j].call;
    const bool overlap = relation == Relation::kSameGroup && NeedsAll(one.operation);
    const int64_t apart_ns = distance(i, j);
    const auto fits_better = [&](int64_t distance_ns) {
      return some_are_missing && apart_ns > kSlackNs && distance_ns < apart_ns / 4;
    };
    if (!Agree(left[i], right[j])) {
      ++(EndsLater(left[i], right[j], shift_ns) > 0 ? i : j);
    } else if ((overlap && IsOver(one, other, shift_ns, kSlackNs)) ||
               fits_better(distance(i + 1, j))) {
      ++i;
    } else if (((overlap || relation == Relation::kSenderFirst) &&
                IsOver(other, one, -shift_ns, kSlackNs)) ||
               fits_better(distance(i, j + 1))) {
      ++j;
    } else {
      pairs.emplace_back(i++, j++);
    }
  }
  return pairs;
}

// Whether each call ends nearest to its like. Very short ones then pair even if the remaining skew
// keeps them from overlapping.
bool AreInStep(Turns left, Turns right, int64_t shift_ns) {
  if (left.size() != right.size() || std::ssize(left) < kFewest) return false;
  for (size_t i = 0; i < left.size(); ++i) {
    const int64_t apart_ns = std::abs(EndsLater(left[i], right[i], shift_ns));
    const auto is_far = [&](size_t other) {
      return other >= left.size() ||
             apart_ns < std::abs(EndsLater(left[other], right[i], shift_ns)) / 8;
    };
    if (!Agree(left[i], right[i]) || !is_far(i - 1) || !is_far(i + 1)) return false;
  }
  return true;
}

Pairs PairSubsets(const Subset& left, const Subset& right, Relation relation, int64_t shift_ns) {
  Pairs pairs;
  if (relation == Relation::kUnknown) {
    pairs = PairClosest(left.turns, right.turns, shift_ns);
  } else if (AreInStep(left.turns, right.turns, shift_ns)) {
    for (uint32_t i = 0; i < left.turns.size(); ++i) pairs.emplace_back(i, i);
  } else {
    if (left.turns.size() == right.turns.size())
      pairs = PairInOrder(left.turns, right.turns, relation, shift_ns, false);
    if (pairs.size() < left.turns.size())
      pairs = PairInOrder(left.turns, right.turns, relation, shift_ns, true);
  }
  for (auto& [i, j] : pairs) std::tie(i, j) = std::pair(left.places[i], right.places[j]);
  return pairs;
}

bool AnyTurn(const Turn&) { return true; }

// How well a shift brings the ends of two lists together, judged by samples.
struct Fit {
  int64_t shift_ns;
  int64_t distance_ns = 0;  // Within which a third of them end. A file may lack the others.
  int64_t close = 0;
};

Fit FitOf(Turns left, Turns right, int64_t shift_ns) {
  constexpr size_t kMostSamples = 32;
  const size_t samples = std::min(kMostSamples, right.size());
  Fit fit{shift_ns};
  std::vector<int64_t> distances;
  for (size_t i = 0; i < samples; ++i) {
    const Turn& turn = right[i * (right.size() - 1) / (samples - 1)];
    const Turn& other = left[Nearest(left, turn, shift_ns)];
    const bool agree = Agree(other, turn);
    distances.push_back(agree ? std::abs(EndsLater(other, turn, shift_ns)) : kLargestShiftNs);
    fit.close += agree && AreClose(other, turn, shift_ns);
  }
  const auto third = distances.begin() + std::max(std::ssize(distances) / 3, kFewest - 1);
  std::ranges::nth_element(distances, third);
  fit.distance_ns = *third;
  return fit;
}

}  // namespace

bool Agree(const Turn& left, const Turn& right) {
  const Call &one = *left.call, &other = *right.call;
  // Older versions of NCCL run every operation in the kernel for messages.
  const auto tells_nothing = [](const Call& call) {
    return call.guessed && call.operation == Operation::kSendRecv;
  };
  if (one.on_host != other.on_host) return false;
  if (tells_nothing(one) || tells_nothing(other)) return true;
  const bool alike = (IsMessage(one.operation) && IsMessage(other.operation)) ||
                     (one.operation == other.operation && one.kind == other.kind);
  return alike && (left.bytes == right.bytes || left.bytes == kNull || right.bytes == kNull);
}

Pairs PairBySequence(Turns left, Turns right) {
  const auto numbered = [](Turns turns) {
    std::vector<std::pair<int64_t, uint32_t>> numbers;
    for (uint32_t i = 0; i < turns.size(); ++i) {
      if (turns[i].sequence != kNull) numbers.emplace_back(turns[i].sequence, i);
    }
    if (!std::ranges::is_sorted(numbers)) std::ranges::sort(numbers);
    return numbers;
  };
  const auto ones = numbered(left), others = numbered(right);
  Pairs pairs;
  for (auto one = ones.begin(), other = others.begin();
       one != ones.end() && other != others.end();) {
    if (one->first == other->first) {
      pairs.emplace_back(one++->second, other++->second);
    } else {
      ++(one->first < other->first ? one : other);
    }
  }
  return pairs;
}

Pairs PairByTime(Turns left, Turns right, Relation relation, int64_t shift_ns) {
  return PairSubsets({left, AnyTurn}, {right, AnyTurn}, relation, shift_ns);
}

Pairs Pair(Turns left, Turns right, Relation relation) {
  const auto lacks_number = [](const Turn& turn) { return turn.sequence == kNull; };
  if (relation == Relation::kUnknown || std::ranges::all_of(left, lacks_number) ||
      std::ranges::all_of(right, lacks_number)) {
    return PairByTime(left, right, relation);
  }
  Pairs pairs = PairBySequence(left, right);
  std::ranges::copy(PairSubsets({left, lacks_number}, {right, lacks_number}, relation, 0),
                    std::back_inserter(pairs));
  return pairs;
}

bool EndTogether(Turns left, Turns right, int64_t shift_ns) {
  constexpr size_t kSamples = 64;
  if (left.empty()) return false;
  size_t sampled = 0, together = 0, apart = 0;
  for (size_t j = 0; j < right.size(); j += right.size() / kSamples + 1, ++sampled) {
    const Turn& other = left[Nearest(left, right[j], shift_ns)];
    // Otherwise one of the two files lacks its side, as a sampled trace may.
    if (!Agree(other, right[j]) || Nearest(right, other, -shift_ns) != j) continue;
    ++(AreClose(other, right[j], shift_ns) ? together : apart);
  }
  return together > 2 * apart && 4 * together >= std::min(sampled, left.size());
}

bool RunTogether(Turns left, Turns right) {
  const Pairs pairs = PairByTime(left, right, Relation::kSameGroup);
  const auto overlapping = std::ranges::count_if(
      pairs, [&](const auto& pair) { return NeedsAll(left[pair.first].call->operation); });
  if (overlapping < kFewest) return false;
  const auto within = [](Turns turns, Turns others) {
    return std::ranges::count_if(turns, [&](const Turn& turn) {
      return !IsOver(*turn.call, *others.front().call, 0, 0) &&
             !IsOver(*others.back().call, *turn.call, 0, 0);
    });
  };
  return 10 * overlapping >= 9 * std::max(within(left, right), within(right, left));
}

std::optional<int64_t> LikeliestShift(Turns left, Turns right) {
  constexpr int64_t kNearInTime = 32, kNearInOrder = 8;
  if (std::ssize(left) < kFewest || std::ssize(right) < kFewest) return std::nullopt;
  std::vector<int64_t> shifts{0};
  for (const size_t quarter : {1, 2, 3}) {
    const size_t place = right.size() * quarter / 4;
    for (const auto& [middle, reach] :
         {std::pair<int64_t, int64_t>(Nearest(left, right[place], 0), kNearInTime),
          std::pair<int64_t, int64_t>(place, kNearInOrder)}) {
      for (int64_t i = std::max<int64_t>(middle - reach, 0);
           i < std::min(middle + reach, std::ssize(left)); ++i) {
        if (Agree(left[i], right[place])) shifts.push_back(-EndsLater(left[i], right[place], 0));
      }
    }
  }
  std::ranges::sort(shifts, {}, [](int64_t shift_ns) { return std::abs(shift_ns); });
  std::vector<Fit> fits;
  fits.reserve(shifts.size());
  for (const int64_t shift_ns : shifts) fits.push_back(FitOf(left, right, shift_ns));
  const int64_t least_ns = std::ranges::min(fits, {}, &Fit::distance_ns).distance_ns;
  if (least_ns == kLargestShiftNs) return std::nullopt;
  // A shift by whole layers or steps fits too, but for their jitter and for the calls at its edges.
  // So of the exact ones, that which pairs most wins, and then the smallest.
  std::erase_if(fits,
                [&](const Fit& fit) { return fit.distance_ns > 2 * least_ns + kSlackNs / 4; });
  return std::ranges::max(fits, {}, &Fit::close).shift_ns;
}

}  // namespace wg::collectives
