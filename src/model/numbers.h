// Arithmetic that carries the store's null through, and cannot overflow whatever a file holds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "store/cell.h"

namespace wg::model {

using store::kNull;

inline constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

// For running sums of durations.
using WideSum = __int128;

inline int64_t Clamped(WideSum sum) {
  return static_cast<int64_t>(std::clamp<WideSum>(sum, -kNever, kNever));
}

// Null unless both times are known and in order.
inline int64_t Elapsed(int64_t from_ns, int64_t to_ns) {
  return from_ns == kNull || to_ns < from_ns ? kNull : to_ns - from_ns;
}

// A sum stays null until it gets a value.
inline void AddTo(int64_t& sum, int64_t value) {
  if (value != kNull) sum = sum == kNull ? value : Clamped(WideSum{sum} + value);
}

inline int64_t OrElse(int64_t value, int64_t fallback) { return value != kNull ? value : fallback; }

// Rounded to the nearest whole number.
inline int64_t Mean(int64_t sum, int64_t count) {
  return sum == kNull || count <= 0 ? kNull : Clamped((WideSum{sum} + count / 2) / count);
}

inline double Ratio(int64_t part, int64_t whole) {
  if (part == kNull || whole == kNull || whole == 0) return store::kNullReal;
  return static_cast<double>(part) / static_cast<double>(whole);
}

// From the least to the greatest of some times.
struct TimeSpan {
  int64_t start_ns = kNever;
  int64_t end_ns = -kNever;

  void Include(int64_t time_ns) {
    if (time_ns == kNull) return;
    start_ns = std::min(start_ns, time_ns);
    end_ns = std::max(end_ns, time_ns);
  }
  TimeSpan ClippedTo(const TimeSpan& window) const {
    return {std::max(start_ns, window.start_ns), std::min(end_ns, window.end_ns)};
  }
  // Whether an event overlaps it, or has no length and lies in it.
  bool Touches(const auto& event) const {
    return event.start_ns < end_ns && (event.start_ns >= start_ns || event.end_ns > start_ns);
  }
  bool empty() const { return end_ns < start_ns; }
  int64_t length_ns() const { return empty() ? kNull : Clamped(WideSum{end_ns} - start_ns); }
};

}  // namespace wg::model
