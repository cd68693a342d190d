// The one range at a time whose counters are wanted. It is kept apart from the CUDA back end, since
// a range may be opened before CUDA starts.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wg::probe {

class Session;

// A thread's stack and a level in it, or no stack and an id.
struct RangeKey {
  const void* stack;
  uint64_t number;
  bool operator==(const RangeKey&) const = default;
};

struct MeasuredRange {
  RangeKey key;
  std::string name;
  uint64_t launch;  // Which of that name, from 1.
};

void OnRangeOpened(Session& session, RangeKey key, std::string_view name) noexcept;
void OnRangeClosed(RangeKey key) noexcept;

std::optional<MeasuredRange> CurrentMeasuredRange();
// No more of its work is to be measured. What has begun still ends with it.
void DropMeasuredRange();
// Called once it is no longer current.
inline std::atomic<void (*)()> on_measured_range_end = nullptr;

}  // namespace wg::probe
