#pragma once

#include <cctype>
#include <cstdint>
#include <string>

namespace wg {

inline std::string Lowercase(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return text;
}

}  // namespace wg
