#pragma once

#include <string>
#include <string_view>

namespace wg {

// The text, or if it is longer, the whole characters among its first `most_bytes` and an ellipsis.
inline std::string Abridged(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  size_t end = most_bytes;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
  return std::string(text.substr(0, end)) + "…";
}

}  // namespace wg
