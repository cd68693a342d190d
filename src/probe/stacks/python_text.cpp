#include "probe/stacks/python_text.h"

#include <cstring>

namespace wg::probe::stacks {
namespace {

// Pairs of bytes: how much code, and how many lines further.
int64_t LineFromPairs(std::string_view table, int64_t line, int64_t position) {
  constexpr int8_t kNoLine = -128;
  for (; table.size() >= 2; table.remove_prefix(2)) {
    const auto step = static_cast<int8_t>(table[1]);
    if (step != kNoLine) line += step;
    position -= static_cast<uint8_t>(table[0]);
    if (position < 0) return step == kNoLine ? 0 : line;
  }
  return 0;
}

// Six bits a byte, the lowest first, with the sign in the lowest bit.
int64_t SignedNumber(std::string_view bytes) {
  int64_t value = 0;
  for (size_t i = 0; i < bytes.size() && i < 6; ++i) {
    value |= int64_t{bytes[i] & 63} << (6 * i);
    if ((bytes[i] & 64) == 0) break;
  }
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

// Only the first byte of an entry has its top bit set. It holds a form and a count of instructions.
int64_t LineFromEntries(std::string_view table, int64_t line, int64_t position) {
  constexpr int kSameLine = 10, kNoColumns = 13, kLong = 14, kNoLine = 15;
  for (size_t i = 0; i < table.size(); ++i) {
    const auto first = static_cast<uint8_t>(table[i]);
    if (first < 0x80) continue;
    const int form = (first >> 3) & 15;
    if (form == kNoColumns || form == kLong) {
      line += SignedNumber(table.substr(i + 1));
    } else if (form > kSameLine && form < kNoColumns) {
      line += form - kSameLine;
    }
    position -= 2 * ((first & 7) + 1);
    if (position < 0) return form == kNoLine ? 0 : line;
  }
  return 0;
}

}  // namespace

int64_t PythonLine(int minor, std::string_view table, int64_t first_line, int64_t position) {
  if (position < 0) return first_line;  // It has yet to start.
  return minor == 10 ? LineFromPairs(table, first_line, position)
                     : LineFromEntries(table, first_line, position);
}

std::string PythonText(std::string_view characters, size_t width) {
  std::string text;
  for (; characters.size() >= width; characters.remove_prefix(width)) {
    uint32_t point = 0;
    std::memcpy(&point, characters.data(), width);
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
      text += point == 0 ? ' ' : static_cast<char>(point);
      continue;
    }
    const int more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text += static_cast<char>((0xff80U >> more) | (point >> (6 * more)));
    for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((point >> (6 * i)) & 63));
  }
  return text;
}

}  // namespace wg::probe::stacks
