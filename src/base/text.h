#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <string>
#include <string_view>

namespace wg {

inline std::string Lowercase(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return text;
}

// What follows the last slash, or all of a path that has none.
inline std::string_view FileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Takes all before the first `separator` off `text`, with the separator, and returns it.
inline std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace wg
