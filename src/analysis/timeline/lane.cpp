#include "analysis/timeline/lane.h"

#include <array>
#include <bit>

namespace wg::analysis::timeline {
namespace {

constexpr size_t kFanOut = 16;
constexpr size_t kCacheLineBytes = 64;

uint8_t WidthOf(uint64_t largest) { return (std::bit_width(largest | 1) + 7) / 8; }

}  // namespace

void Lane::Pack(Arena& arena) {
  const int64_t first_ns = unpacked_.front().start_ns;
  Longest longest;
  int64_t total_ns = 0;
  uint64_t label_bits = 0;
  for (const Event& event : unpacked_) {
    longest.Consider({event.duration_ns(), event.label});
    total_ns += event.duration_ns();
    label_bits |= event.label;
  }
  Block block{nullptr,
              busy_ns_,
              static_cast<uint8_t>(unpacked_.size()),
              WidthOf(unpacked_.back().start_ns - first_ns),
              WidthOf(longest.duration_ns),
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
  longest_[0].push_back(longest);
  busy_ns_ += total_ns;
  size_ += unpacked_.size();
  unpacked_.clear();
}

void Lane::Finish(Arena& arena) {
  if (!unpacked_.empty()) Pack(arena);
  unpacked_.shrink_to_fit();
  while (longest_.back().size() > kFanOut) {
    std::vector<Longest> above(longest_.back().size() / kFanOut);
    for (size_t i = 0; i < above.size() * kFanOut; ++i) {
      above[i / kFanOut].Consider(longest_.back()[i]);
    }
    longest_.push_back(std::move(above));
  }
}

size_t Lane::CountUpTo(size_t block, int64_t time_ns) const {
  if (time_ns <= block_starts_[block]) return 0;
  const int64_t offset_ns = time_ns - block_starts_[block];
  const Packed offsets = blocks_[block].offsets();
  size_t last = 0;
  for (size_t left = blocks_[block].size; left > 1; left -= left / 2) {
    last += offsets[last + left / 2] < offset_ns ? left / 2 : 0;
  }
  return block * kBlockEvents + last + 1;
}

size_t Lane::CountBefore(int64_t time_ns) const {
  const size_t after = std::ranges::lower_bound(block_starts_, time_ns) - block_starts_.begin();
  return after == 0 ? 0 : CountUpTo(after - 1, time_ns);
}

void Lane::CountBefore(std::span<const int64_t> times_ns, std::span<size_t> counts) const {
  std::ranges::fill(counts, 0);  // Each is a block at first.
  if (size_ == 0) return;
  for (size_t left = blocks_.size(); left > 1; left -= left / 2) {
    for (size_t i = 0; i < counts.size(); ++i) {
      counts[i] +=
          static_cast<size_t>(block_starts_[counts[i] + left / 2] < times_ns[i]) * (left / 2);
    }
  }
  const auto fetch = [](const void* start, size_t bytes) {
    for (size_t at = 0; at < bytes; at += kCacheLineBytes) {
      __builtin_prefetch(static_cast<const char*>(start) + at);
    }
  };
  for (const size_t block : counts) {
    const Packed labels = blocks_[block].labels();
    fetch(blocks_[block].bytes,
          labels.bytes - blocks_[block].bytes + labels.width * blocks_[block].size);
    const size_t group = block / kFanOut * kFanOut;
    fetch(&longest_[0][group], std::min(kFanOut, blocks_.size() - group) * sizeof(Longest));
  }
  for (size_t i = 0; i < counts.size(); ++i) counts[i] = CountUpTo(counts[i], times_ns[i]);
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

void Lane::ConsiderWithinBlock(Places places, Longest& longest) const {
  const size_t block = places.first / kBlockEvents;
  if (places.size() == 0 || longest_[0][block].duration_ns <= longest.duration_ns) return;
  const Packed durations = blocks_[block].durations();
  size_t best = places.first % kBlockEvents;
  int64_t best_ns = -1;
  for (size_t i = best, last = best + places.size(); i < last; ++i) {
    const int64_t ns = durations[i];
    best = ns > best_ns ? i : best;
    best_ns = std::max(best_ns, ns);
  }
  longest.Consider({best_ns, static_cast<uint64_t>(blocks_[block].labels()[best])});
}

void Lane::ConsiderLevel(size_t level, Places places, Longest& longest) const {
  const Places above{(places.first + kFanOut - 1) / kFanOut, places.last / kFanOut};
  size_t i = places.first;
  if (level + 1 < longest_.size() && above.first < above.last) {
    for (; i < above.first * kFanOut; ++i) longest.Consider(longest_[level][i]);
    ConsiderLevel(level + 1, above, longest);
    i = above.last * kFanOut;
  }
  for (; i < places.last; ++i) longest.Consider(longest_[level][i]);
}

uint64_t Lane::LongestLabel(Places places) const {
  const Places blocks{(places.first + kBlockEvents - 1) / kBlockEvents, places.last / kBlockEvents};
  Longest longest;
  ConsiderWithinBlock({places.first, std::min(blocks.first * kBlockEvents, places.last)}, longest);
  if (blocks.first <= blocks.last) {
    ConsiderLevel(0, blocks, longest);
    ConsiderWithinBlock({blocks.last * kBlockEvents, places.last}, longest);
  }
  return longest.label;
}

}  // namespace wg::analysis::timeline
