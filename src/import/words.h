// Reading the names that other tools give to things.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace wg::import {

// Ignores case. `word` is in lower case.
inline bool StartsWithWord(std::string_view text, std::string_view word) {
  return std::ranges::equal(text.substr(0, word.size()), word, {}, [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  });
}

inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The first number in `text`, or null.
int64_t NumberIn(std::string_view text);
// What lies between the first `open` and the next `close`; empty if either is missing.
std::string_view Between(std::string_view text, std::string_view open, char close);

// Our name for the kind of memory that `text` begins with; empty if unknown.
std::string_view MemoryNamed(std::string_view text);
// Our name for the direction in a copy's name, such as "MemcpyH2D" or "CopyHostToDevice".
std::string_view DirectionIn(std::string_view name);

// `cuda`, `hip`, `level_zero` or `opencl`; empty if the name is no function of theirs.
std::string_view BackEndOfCall(std::string_view name);
// The `api` column of such a call.
std::string_view LayerOfCall(std::string_view name);

// Whether the name of a track or a category has a word such as "GPU" or "stream".
bool NamesDevice(std::string_view name);

}  // namespace wg::import
