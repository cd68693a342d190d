#include "os/shell_words.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace wg::os {

std::string QuoteForShell(std::span<const std::string> words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::string line;
  for (const std::string& word : words) {
    if (&word != words.data()) line += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
    line += '\'';
  }
  return line;
}

}  // namespace wg::os
