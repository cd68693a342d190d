#include "analysis/timeline/lane.h"

#include <array>
#include <bit>
#include <span>

namespace wg::analysis::timeline {
namespace {

constexpr size_t kFanOut = 16;

uint8_t WidthOf(uint64_t largest) { return (std::bit_width(largest | 1) + 7) / 8; }

}  // namespace

void Lane::Pack(Arena& arena) {
  const int64_t first_ns = unpacked_.front().start_ns;
  int64_t longest_ns = 0, total_ns = 0;
  uint64_t label_bits = 0;
  for (const Event& event : unpacked_) {
    longest_ns = std::max(longest_ns, event.duration_ns());
    total_ns += event.duration_ns();
    label_bits |= event.label;
  }
  Block block{nullptr,
              busy_ns_,
              static_cast<uint8_t>(unpacked_.size()),
              WidthOf(unpacked_.back().start_ns - first_ns),
              WidthOf(longest_ns),
              WidthOf(label_bits)};
  std::array<char, kBlockEvents * sizeof(Event)> bytes;
  char* out = bytes.data();
  const auto pack = [&](size_t width, auto number_of) {
    for (const Event& event : unpacked_) {
      const uint64_t number = number_of(event);
      std::memcpy(out, &number, sizeof(number));  // The next one overwrites its high zeros.
      out += width;
    }
  };
  pack(block.offset_width, [=](const Event& event) { return event.start_ns - first_ns; });
  pack(block.duration_width, [](const Event& event) { return event.duration_ns(); });
  pack(block.label_width, [](const Event& event) { return event.label; });
  block.bytes = arena.Append({bytes.data(), out});

  blocks_.push_back(block);
  block_starts_.push_back(first_ns);
  longest_[0].push_back(longest_ns);
  busy_ns_ += total_ns;
  size_ += unpacked_.size();
  unpacked_.clear();
}

void Lane::Finish(Arena& arena) {
  if (!unpacked_.empty()) Pack(arena);
  unpacked_.shrink_to_fit();
  while (longest_.back().size() > kFanOut) {
    std::vector<int64_t> above(longest_.back().size() / kFanOut);
    for (size_t i = 0; i < above.size(); ++i) {
      above[i] = std::ranges::max(std::span(longest_.back()).subspan(i * kFanOut, kFanOut));
    }
    longest_.push_back(std::move(above));
  }
}

size_t Lane::CountBefore(int64_t time_ns) const {
  const size_t after = std::ranges::lower_bound(block_starts_, time_ns) - block_starts_.begin();
  if (after == 0) return 0;
  const Block& block = blocks_[after - 1];
  const int64_t offset_ns = time_ns - block_starts_[after - 1];
  size_t low = 1, high = block.size;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (block.offsets()[middle] < offset_ns) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return (after - 1) * kBlockEvents + low;
}

Places Lane::Within(int64_t from_ns, int64_t to_ns) const {
  const size_t first = CountBefore(from_ns);
  const bool reaches_in = first > 0 && (*this)[first - 1].end_ns > from_ns;
  return {first - (reaches_in ? 1 : 0), CountBefore(to_ns)};
}

int64_t Lane::BusyBefore(int64_t time_ns, size_t count_before) const {
  if (count_before == 0) return 0;
  const size_t last = count_before - 1;
  const Block& block = blocks_[last / kBlockEvents];
  const Packed durations = block.durations();
  int64_t busy_ns = block.busy_before_ns;
  for (size_t i = 0; i < last % kBlockEvents; ++i) busy_ns += durations[i];
  const Event event = (*this)[last];
  return busy_ns + (std::min(event.end_ns, time_ns) - event.start_ns);
}

size_t Lane::LongestAt(size_t level, Places places) const {
  const size_t fan_out = level == 0 ? kBlockEvents : kFanOut;
  size_t best = places.first;
  int64_t best_ns = -1;
  const auto scan = [&](size_t place, size_t last, const auto& durations, size_t base) {
    for (; place < last; ++place) {
      if (const int64_t ns = durations[place - base]; ns > best_ns) {
        best_ns = ns;
        best = place;
      }
    }
  };
  const auto consider = [&](size_t first, size_t last) {
    if (level > 0) return scan(first, last, longest_[level - 1], 0);
    for (size_t block = first / kBlockEvents; first < last; first = ++block * kBlockEvents) {
      if (longest_[0][block] <= best_ns) continue;
      const size_t base = block * kBlockEvents;
      scan(first, std::min(last, base + kBlockEvents), blocks_[block].durations(), base);
    }
  };
  const Places whole{(places.first + fan_out - 1) / fan_out, places.last / fan_out};
  if (level == longest_.size() || whole.first >= whole.last) {
    consider(places.first, places.last);
  } else {
    const size_t above = LongestAt(level + 1, whole);
    consider(places.first, whole.first * fan_out);
    consider(above * fan_out, (above + 1) * fan_out);
    consider(whole.last * fan_out, places.last);
  }
  return best;
}

}  // namespace wg::analysis::timeline
