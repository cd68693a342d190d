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
  const Event* longest_event = nullptr;
  for (const Event& event : unpacked_) {
    longest_event = event.duration_ns() > longest.duration_ns ? &event : longest_event;
    longest.Consider({event.duration_ns(), event.label});
    total_ns += event.duration_ns();
    label_bits |= event.label;
  }
  Block block{nullptr,
              busy_ns_,
              static_cast<uint8_t>(unpacked_.size()),
              WidthOf(unpacked_.back().start_ns - first_ns),
              WidthOf(total_ns),
              WidthOf(label_bits),
              static_cast<uint8_t>(longest_event - unpacked_.data())};
  std::array<char, (kBlockEvents + 1) * sizeof(Event)> bytes;
  char* out = bytes.data();
  const auto pack = [&](size_t width, uint64_t number) {
    std::memcpy(out, &number, sizeof(number));  // The next one overwrites its high zeros.
    out += width;
  };
  for (const Event& event : unpacked_) pack(block.offset_width, event.start_ns - first_ns);
  int64_t sum_ns = 0;
  pack(block.sum_width, sum_ns);
  for (const Event& event : unpacked_) pack(block.sum_width, sum_ns += event.duration_ns());
  for (const Event& event : unpacked_) pack(block.label_width, event.label);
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

size_t Lane::BlockAt(int64_t time_ns) const {
  const size_t after = std::ranges::lower_bound(block_starts_, time_ns) - block_starts_.begin();
  return after == 0 ? 0 : after - 1;
}

size_t Lane::CountBefore(int64_t time_ns) const {
  if (size_ == 0) return 0;
  const size_t block = BlockAt(time_ns);
  const Packed offsets = blocks_[block].offsets();
  const auto is_before = [&](size_t i) { return block_starts_[block] + offsets[i] < time_ns; };
  size_t last = 0;
  for (size_t left = blocks_[block].size; left > 1; left -= left / 2) {
    last += is_before(last + left / 2) ? left / 2 : 0;
  }
  return block * kBlockEvents + last + (is_before(last) ? 1 : 0);
}

void Lane::CountBefore(std::span<const int64_t> times_ns, std::span<size_t> counts) const {
  if (size_ == 0 || counts.empty()) return void(std::ranges::fill(counts, 0));
  std::ranges::fill(counts, BlockAt(times_ns.front()));  // Each is a block at first.
  for (size_t left = BlockAt(times_ns.back()) - counts[0] + 1; left > 1; left -= left / 2) {
    for (size_t i = 0; i < counts.size(); ++i) {
      counts[i] +=
          static_cast<size_t>(block_starts_[counts[i] + left / 2] < times_ns[i]) * (left / 2);
    }
  }
  for (const size_t block : counts) {
    __builtin_prefetch(&blocks_[block]);
    __builtin_prefetch(&longest_[0][block]);
  }
  struct Search {
    Packed offsets;
    int64_t offset_ns;
    size_t size, last;
  };
  std::array<Search, kBatch> all;
  const std::span searches(all.data(), counts.size());
  for (size_t i = 0; i < counts.size(); ++i) {
    const Block& block = blocks_[counts[i]];
    searches[i] = {block.offsets(), times_ns[i] - block_starts_[counts[i]], block.size, 0};
    for (const char* at = block.bytes; at < block.labels().bytes; at += kCacheLineBytes)
      __builtin_prefetch(at);
  }
  // One step of every search at a time, so that none waits for the one before.
  for (size_t step = kBlockEvents / 2; step > 0; step /= 2) {
    for (Search& search : searches) {
      const size_t probed = std::min(search.last + step, search.size - 1);
      search.last +=
          static_cast<size_t>(search.offsets[probed] < search.offset_ns) * (probed - search.last);
    }
  }
  for (size_t i = 0; i < counts.size(); ++i) {
    counts[i] = searches[i].offset_ns <= 0 ? 0 : counts[i] * kBlockEvents + searches[i].last + 1;
  }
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
  const int64_t busy_ns = block.busy_before_ns + block.sums()[last % kBlockEvents];
  const Event event = (*this)[last];
  return busy_ns + (std::min(event.end_ns, time_ns) - event.start_ns);
}

Lane::Longest Lane::LongestWithinBlock(Places places, int64_t least_ns) const {
  const size_t block = places.first / kBlockEvents, first = places.first % kBlockEvents;
  if (places.size() == 0 || longest_[0][block].duration_ns < least_ns) return {};
  if (blocks_[block].longest - first < places.size()) return longest_[0][block];
  size_t best = first;
  int64_t best_ns = -1;
  for (size_t i = first; i < first + places.size(); ++i) {
    const int64_t ns = blocks_[block].DurationAt(i);
    best = ns > best_ns ? i : best;
    best_ns = std::max(best_ns, ns);
  }
  return {best_ns, static_cast<uint64_t>(blocks_[block].labels()[best])};
}

Lane::Longest Lane::LongestWithinGroup(size_t level, Places places, int64_t least_ns) const {
  const std::vector<Longest>& groups = longest_[level + 1];
  const size_t group = places.first / kFanOut;
  Longest longest;
  if (group < groups.size() && groups[group].duration_ns < least_ns) return longest;
  for (size_t i = places.first; i < places.last; ++i) longest.Consider(longest_[level][i]);
  return longest;
}

// The middle goes first, because it mostly shows that the ends need not be read.
Lane::Longest Lane::LongestOfLevel(size_t level, Places places) const {
  const Places above{(places.first + kFanOut - 1) / kFanOut, places.last / kFanOut};
  Longest longest;
  if (level + 1 == longest_.size() || above.first >= above.last) {
    for (size_t i = places.first; i < places.last; ++i) longest.Consider(longest_[level][i]);
    return longest;
  }
  const Longest middle = LongestOfLevel(level + 1, above);
  longest = LongestWithinGroup(level, {places.first, above.first * kFanOut}, middle.duration_ns);
  longest.Consider(middle);
  longest.Consider(
      LongestWithinGroup(level, {above.last * kFanOut, places.last}, longest.duration_ns + 1));
  return longest;
}

uint64_t Lane::LongestLabel(Places places) const {
  const Places blocks{(places.first + kBlockEvents - 1) / kBlockEvents, places.last / kBlockEvents};
  if (blocks.first > blocks.last) return LongestWithinBlock(places, 0).label;
  const Longest middle = LongestOfLevel(0, blocks);
  Longest longest =
      LongestWithinBlock({places.first, blocks.first * kBlockEvents}, middle.duration_ns);
  longest.Consider(middle);
  longest.Consider(
      LongestWithinBlock({blocks.last * kBlockEvents, places.last}, longest.duration_ns + 1));
  return longest.label;
}

}  // namespace wg::analysis::timeline
