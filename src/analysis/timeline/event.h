// The unit of a timeline, and how a block of them is stored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace wg::analysis::timeline {

// Times count from the trace's start.
struct Event {
  int64_t start_ns;
  int64_t end_ns;
  uint64_t label;  // See track.h. In a series, the bits of the value.

  int64_t duration_ns() const { return end_ns - start_ns; }
};

constexpr bool Precedes(const Event& left, const Event& right) {
  return left.start_ns < right.start_ns ||
         (left.start_ns == right.start_ns && left.end_ns > right.end_ns);
}

inline constexpr size_t kBlockEvents = 64;

// Appends up to kBlockEvents events, in order and none overlapping the next, at about 6 bytes each.
// The first one's start is left out: whoever refers to the block knows it.
void PackBlock(std::span<const Event> events, std::string& packed);
// It may read up to 8 bytes past the block's end.
void UnpackBlock(std::string_view bytes, int64_t start_ns, std::span<Event> events);

}  // namespace wg::analysis::timeline
