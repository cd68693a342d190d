#include "record/assemble/tick_clock.h"

#include <algorithm>
#include <cmath>

namespace wg::record {
namespace {

constexpr int64_t kToleranceNs = 250;
constexpr int64_t kBendNs = 100 * os::kMillisecondNs;
// More than drift: the machine was suspended or migrated.
constexpr int64_t kJumpNs = 10 * os::kMillisecondNs;
// Half of them cover at least 13 minutes.
constexpr size_t kMostKnots = 16'384;

}  // namespace

void TickClock::Add(const os::ClockReading& reading) {
  wall_ns_ = reading.wall_ns;
  if (knots_.size() >= kMostKnots) ThinOldKnots();
  if (start_ns_ == 0) {
    base_ = reading;
    start_ns_ = now_ns_ = reading.time_ns;
    return;
  }
  now_ns_ = std::max(now_ns_, reading.time_ns);
  if (reading.ticks <= (knots_.empty() ? base_.ticks : knots_.back().ticks)) return;
  const double rate = static_cast<double>(reading.time_ns - base_.time_ns) /
                      static_cast<double>(reading.ticks - base_.ticks);
  if (knots_.empty()) return knots_.push_back({base_.ticks, base_.time_ns, rate});

  const int64_t mapped_ns = Unclamped(reading.ticks);
  const int64_t error_ns = reading.time_ns - mapped_ns;
  if (std::abs(error_ns) > kJumpNs) {
    knots_.push_back({reading.ticks, reading.time_ns, knots_.back().ns_per_tick});
    base_ = reading;
  } else if (now_ns_ < straighten_at_ns_) {
    return;
  } else if (std::abs(error_ns) > kToleranceNs) {
    knots_.push_back(
        {reading.ticks, mapped_ns, rate * (1 + static_cast<double>(error_ns) / kBendNs)});
    straighten_at_ns_ = now_ns_ + kBendNs;
  } else if (straighten_at_ns_ != 0) {
    knots_.push_back({reading.ticks, mapped_ns, rate});
    straighten_at_ns_ = 0;
  }
}

// A recording may go on for days. Few events are as old as these knots, and none needs their
// detail.
void TickClock::ThinOldKnots() {
  const size_t old = knots_.size() / 4 * 2;
  for (size_t i = 0; i < old; i += 2) {
    const Knot from = knots_[i], to = knots_[i + 2];
    knots_[i / 2] = {from.ticks, from.time_ns,
                     static_cast<double>(to.time_ns - from.time_ns) /
                         static_cast<double>(to.ticks - from.ticks)};
  }
  knots_.erase(knots_.begin() + static_cast<ptrdiff_t>(old / 2),
               knots_.begin() + static_cast<ptrdiff_t>(old));
}

int64_t TickClock::ToNs(uint64_t ticks) const {
  return std::clamp(Unclamped(ticks), start_ns_ - os::kSecondNs, now_ns_ + os::kSecondNs);
}

int64_t TickClock::Unclamped(uint64_t ticks) const {
  if (knots_.empty()) return now_ns_;
  const Knot* knot = &knots_.back();
  if (ticks < knot->ticks) {
    const auto after = std::ranges::upper_bound(knots_, ticks, {}, &Knot::ticks);
    knot = after == knots_.begin() ? &*after : &*(after - 1);
  }
  constexpr double kFarNs = 1e18;
  const double ns =
      static_cast<double>(static_cast<int64_t>(ticks - knot->ticks)) * knot->ns_per_tick;
  return knot->time_ns + static_cast<int64_t>(std::clamp(ns, -kFarNs, kFarNs));
}

}  // namespace wg::record
