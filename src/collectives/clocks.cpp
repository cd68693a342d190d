#include "collectives/clocks.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <ranges>
#include <set>

namespace wg::collectives {
namespace {

// A smaller offset is within what the ends of one collective differ by.
constexpr int64_t kLeastOffsetNs = 20'000;
constexpr size_t kFewestPairs = 3;
constexpr size_t kPairsInKnot = 16;

struct Reading {
  int64_t time_ns;  // On the clock that is being aligned.
  int64_t offset_ns;
};

// It reorders them.
Reading MedianOf(std::span<Reading> readings) {
  const auto middle = readings.begin() + std::ssize(readings) / 2;
  const int64_t time_ns = middle->time_ns;
  std::ranges::nth_element(readings, middle, {}, &Reading::offset_ns);
  return {time_ns, middle->offset_ns};
}

// Straight lines between medians, so that no single slow rank bends it.
class OffsetCurve {
 public:
  OffsetCurve() = default;
  explicit OffsetCurve(std::vector<Reading> readings) {
    std::ranges::sort(readings, {}, &Reading::time_ns);
    const size_t knots = std::max<size_t>(readings.size() / kPairsInKnot, 1);
    std::vector<Reading> scatter;
    for (size_t knot = 0; knot < knots; ++knot) {
      const size_t first = readings.size() * knot / knots;
      const auto part =
          std::span(readings).subspan(first, readings.size() * (knot + 1) / knots - first);
      knots_.push_back(MedianOf(part));
      for (const Reading& each : part)
        scatter.push_back({0, std::abs(each.offset_ns - knots_.back().offset_ns)});
    }
    // What lies within the scatter is no offset, and no drift.
    const int64_t noise_ns = std::max(kLeastOffsetNs, 3 * MedianOf(scatter).offset_ns);
    usual_ns = MedianOf(readings).offset_ns;
    if (std::abs(usual_ns) <= noise_ns) usual_ns = 0;
    const auto is_usual = [&](const Reading& knot) {
      return std::abs(knot.offset_ns - usual_ns) <= noise_ns;
    };
    if (std::ranges::all_of(knots_, is_usual)) knots_.clear();
  }

  int64_t At(int64_t time_ns) const {
    if (knots_.size() < 2) return usual_ns;
    const auto next = std::ranges::lower_bound(knots_.begin() + 1, knots_.end() - 1, time_ns, {},
                                               &Reading::time_ns);
    const Reading &from = next[-1], &to = *next;
    const double along = static_cast<double>(time_ns - from.time_ns) /
                         static_cast<double>(std::max<int64_t>(to.time_ns - from.time_ns, 1));
    return from.offset_ns + std::llround(std::clamp(along, -1.0, 2.0) *
                                         static_cast<double>(to.offset_ns - from.offset_ns));
  }

  int64_t usual_ns = 0;

 private:
  std::vector<Reading> knots_;
};

std::vector<Turn> TimedByEnd(Turns turns) {
  std::vector<Turn> timed;
  std::ranges::copy_if(turns, std::back_inserter(timed),
                       [](const Turn& turn) { return turn.call->timed(); });
  std::ranges::stable_sort(timed, {}, [](const Turn& turn) { return turn.call->end_ns; });
  return timed;
}

// `aligned` is on the common clock already. Empty if the two do not tell.
std::vector<Reading> Compare(Turns aligned, Turns other, Relation relation) {
  constexpr __int128 kLargestOffsetNs = int64_t{1} << 56;
  std::vector<Reading> readings;
  const auto read = [&](Turns left, Turns right, const Pairs& pairs) {
    for (const bool only_exact : {true, false}) {
      for (const auto& [i, j] : pairs) {
        const Call &known = *left[i].call, &call = *right[j].call;
        if (!known.timed() || !call.timed() || (only_exact && !NeedsAll(call.operation))) continue;
        const __int128 offset_ns = __int128{known.common_end_ns()} - call.end_ns;
        if (offset_ns > -kLargestOffsetNs && offset_ns < kLargestOffsetNs)
          readings.push_back({call.end_ns, static_cast<int64_t>(offset_ns)});
      }
      if (readings.size() >= kFewestPairs) return true;
      readings.clear();
    }
    return false;
  };
  if (relation != Relation::kUnknown && read(aligned, other, PairBySequence(aligned, other)))
    return readings;
  const std::vector<Turn> left = TimedByEnd(aligned), right = TimedByEnd(other);
  const std::optional<int64_t> shift_ns = LikeliestShift(left, right);
  if (shift_ns && EndTogether(left, right, *shift_ns)) {
    read(left, right, PairByTime(left, right, Relation::kUnknown, *shift_ns));
    if (2 * readings.size() > right.size() || relation != Relation::kSameGroup) return readings;
  }
  // In a long run, drift outgrows any one shift. The same calls in the same order still pair.
  if (relation == Relation::kSameGroup && left.size() >= 4 * kPairsInKnot &&
      std::ranges::equal(left, right, Agree)) {
    Pairs in_order;
    for (uint32_t i = 0; i < left.size(); ++i) in_order.emplace_back(i, i);
    readings.clear();
    read(left, right, in_order);
  }
  return readings;
}

// Spreads from one clock to those that share a group with it. Collectives come before messages,
// whose two sides end less exactly together.
class Aligner {
 public:
  Aligner(const Channels& channels, Traffic& traffic, size_t clocks)
      : traffic_(traffic), clocks_(clocks) {
    for (uint32_t i = 0; i < traffic.members.size(); ++i)
      clocks_[traffic.members[i].clock].members.push_back(i);
    for (const Group& group : channels.groups) {
      for (const Channel& channel : group.channels)
        ClockOf(channel).uses.push_back({&group, &channel});
    }
    for (const Channel& channel : channels.loose) ClockOf(channel).loose.push_back(&channel);
  }

  void Run() {
    traffic_.clock_offsets_ns.assign(clocks_.size(), kNull);
    for (Clock& clock : clocks_) {
      if (clock.placed || clock.members.empty()) continue;
      TryLoose(clock);
      if (!clock.placed) Place(clock, {});
      while (!in_groups_.empty() || !in_messages_.empty()) {
        std::deque<Use>& queue = !in_groups_.empty() ? in_groups_ : in_messages_;
        const Use use = queue.front();
        queue.pop_front();
        SpreadThrough(use);
      }
    }
  }

 private:
  struct Use {
    const Group* group;
    const Channel* channel;
  };
  struct Clock {
    bool placed = false;
    std::vector<uint32_t> members;
    std::vector<Use> uses;
    std::vector<const Channel*> loose;
  };

  Clock& ClockOf(const Channel& channel) { return clocks_[traffic_.members[channel.member].clock]; }

  void Place(Clock& clock, const OffsetCurve& curve) {
    clock.placed = true;
    for (const uint32_t member : clock.members) {
      for (const uint32_t index : traffic_.members[member].calls) {
        Call& call = traffic_.calls[index];
        if (!call.timed()) continue;
        call.offset_ns = std::clamp(curve.At(call.end_ns), -store::kMaxTimeNs - call.start_ns,
                                    store::kMaxTimeNs - call.end_ns);
      }
    }
    std::ranges::stable_sort(clock.uses, std::greater(),
                             [](const Use& use) { return use.channel->turns.size(); });
    for (const Use& use : clock.uses) {
      if (spread_.insert(use.group).second)
        (use.group->relation == Relation::kSameGroup ? in_groups_ : in_messages_).push_back(use);
    }
    placed_loose_.insert(placed_loose_.end(), clock.loose.begin(), clock.loose.end());
  }

  void Tie(const Channel& aligned, const Channel& other, std::vector<Reading> readings) {
    if (readings.empty()) return;
    const OffsetCurve curve(std::move(readings));
    int64_t& base_ns = traffic_.clock_offsets_ns[traffic_.members[aligned.member].clock];
    if (base_ns == kNull) base_ns = 0;
    traffic_.clock_offsets_ns[traffic_.members[other.member].clock] = curve.usual_ns;
    Place(ClockOf(other), curve);
  }

  void SpreadThrough(const Use& use) {
    for (const Channel& other : use.group->channels) {
      if (!ClockOf(other).placed)
        Tie(*use.channel, other, Compare(use.channel->turns, other.turns, use.group->relation));
    }
  }

  // Steps repeat, so some calls of any two streams end together at some shift. The two of which
  // the largest share pairs are likeliest to belong together.
  void TryLoose(const Clock& clock) {
    constexpr size_t kMostOwn = 4, kMostOthers = 16;
    constexpr double kSureShare = 0.9;
    struct {
      double share = 0;
      const Channel *own = nullptr, *other = nullptr;
      std::vector<Reading> readings;
    } best;
    const auto others = std::span(placed_loose_).last(std::min(placed_loose_.size(), kMostOthers));
    for (const Channel* own :
         std::span(clock.loose).first(std::min(clock.loose.size(), kMostOwn))) {
      for (const Channel* other : std::views::reverse(others)) {
        if (best.share >= kSureShare) break;
        std::vector<Reading> readings = Compare(other->turns, own->turns, Relation::kUnknown);
        const double share = static_cast<double>(readings.size()) /
                             static_cast<double>(std::max(own->turns.size(), other->turns.size()));
        if (share > best.share) best = {share, own, other, std::move(readings)};
      }
    }
    if (best.own != nullptr) Tie(*best.other, *best.own, std::move(best.readings));
  }

  Traffic& traffic_;
  std::vector<Clock> clocks_;
  std::deque<Use> in_groups_, in_messages_;
  std::set<const Group*> spread_;
  std::vector<const Channel*> placed_loose_;
};

}  // namespace

void AlignClocks(const Channels& channels, Traffic& traffic) {
  size_t clocks = 0;
  for (const Member& member : traffic.members) clocks = std::max<size_t>(clocks, member.clock + 1);
  if (clocks > 1) Aligner(channels, traffic, clocks).Run();
}

}  // namespace wg::collectives
