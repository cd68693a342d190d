// A block holds three numbers for each event: the gap before it, its duration and its label. Each
// kind of number takes as many bytes as its largest needs, and those three widths come first.
#include "analysis/timeline/event.h"

#include <array>
#include <bit>
#include <cstring>

namespace wg::analysis::timeline {
namespace {

using Numbers = std::array<uint64_t, 3>;

uint64_t MaskOf(size_t width) { return width == 0 ? 0 : ~uint64_t{0} >> (64 - 8 * width); }

uint64_t WordAt(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

}  // namespace

void PackBlock(std::span<const Event> events, std::string& packed) {
  const auto numbers_of = [&](size_t i) {
    const int64_t gap_ns = i == 0 ? 0 : events[i].start_ns - events[i - 1].end_ns;
    return Numbers{static_cast<uint64_t>(gap_ns), static_cast<uint64_t>(events[i].duration_ns()),
                   events[i].label};
  };
  Numbers bits{}, widths{};
  for (size_t i = 0; i < events.size(); ++i) {
    const Numbers numbers = numbers_of(i);
    bits = {bits[0] | numbers[0], bits[1] | numbers[1], bits[2] | numbers[2]};
  }
  std::array<char, (kBlockEvents + 1) * sizeof(Numbers)> bytes;
  char* out = bytes.data();
  for (size_t i = 0; i < bits.size(); ++i) {
    widths[i] = (std::bit_width(bits[i]) + 7) / 8;
    *out++ = static_cast<char>(widths[i]);
  }
  const auto put = [&](uint64_t number, size_t width) {
    std::memcpy(out, &number, sizeof(number));  // The next one overwrites its high zeros.
    out += width;
  };
  for (size_t i = 0; i < events.size(); ++i) {
    const Numbers numbers = numbers_of(i);
    put(numbers[0], widths[0]);
    put(numbers[1], widths[1]);
    put(numbers[2], widths[2]);
  }
  packed.append(bytes.data(), out);
}

void UnpackBlock(std::string_view bytes, int64_t start_ns, std::span<Event> events) {
  const auto width = [&](size_t i) { return size_t{static_cast<uint8_t>(bytes[i])}; };
  const size_t duration_at = width(0), label_at = duration_at + width(1);
  const size_t stride = label_at + width(2);
  const Numbers masks{MaskOf(width(0)), MaskOf(width(1)), MaskOf(width(2))};
  const char* in = bytes.data() + masks.size();
  int64_t time_ns = start_ns;
  for (Event& event : events) {
    event.start_ns = time_ns += static_cast<int64_t>(WordAt(in) & masks[0]);
    event.end_ns = time_ns += static_cast<int64_t>(WordAt(in + duration_at) & masks[1]);
    event.label = WordAt(in + label_at) & masks[2];
    in += stride;
  }
}

}  // namespace wg::analysis::timeline
