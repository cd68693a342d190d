#include "export/display_width.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>

namespace wg::exports {
namespace {

struct Glyph {
  size_t bytes;
  size_t width;
};

Glyph FirstGlyph(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  if (bytes[0] < 0x80) return {1, 1};
  int32_t code = 0;
  const auto size = utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (size < 0) return {1, 1};
  return {static_cast<size_t>(size), static_cast<size_t>(utf8proc_charwidth(code))};
}

}  // namespace

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const Glyph glyph = FirstGlyph(text);
    width += glyph.width;
    text.remove_prefix(glyph.bytes);
  }
  return width;
}

std::string_view Head(std::string_view text, size_t width) {
  size_t end = 0;
  while (end < text.size()) {
    const Glyph glyph = FirstGlyph(text.substr(end));
    if (glyph.width > width) break;
    width -= glyph.width;
    end += glyph.bytes;
  }
  return text.substr(0, end);
}

std::vector<std::string_view> Wrap(std::string_view text, size_t width) {
  width = std::max<size_t>(width, 2);  // Room for any one glyph.
  std::vector<std::string_view> lines;
  do {
    std::string_view line = Head(text, width);
    line = line.substr(0, line.find('\n'));
    const auto at_break = [&] {
      return line.size() < text.size() && (text[line.size()] == ' ' || text[line.size()] == '\n');
    };
    if (line.size() < text.size() && !at_break()) line = line.substr(0, line.rfind(' '));
    lines.push_back(line);
    text.remove_prefix(line.size() + (at_break() ? 1 : 0));
  } while (!text.empty());
  return lines;
}

}  // namespace wg::exports
