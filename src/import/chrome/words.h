// Reading the names that other tools give to things.
#pragma once

#include <algorithm>
#include <string_view>

namespace wg::import::chrome {

// Ignores case. `word` is in lower case.
inline bool StartsWithWord(std::string_view text, std::string_view word) {
  return std::ranges::equal(text.substr(0, word.size()), word, {}, [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  });
}

// Our name for the kind of memory that `text` begins with; empty if unknown.
inline std::string_view MemoryNamed(std::string_view text) {
  for (const std::string_view memory : {"pageable", "pinned", "device", "array", "managed"}) {
    if (StartsWithWord(text, memory)) return memory;
  }
  return {};
}

}  // namespace wg::import::chrome
