#include "base/shell_words.h"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace wg {
namespace {

struct SplitLine {
  std::vector<std::string> words;
  char open_quote = 0;
  char first_syntax = 0;  // Outside quotes, a character that a shell would not take as it is.
};

bool IsOneOf(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

SplitLine Split(std::string_view line) {
  SplitLine split;
  auto& [words, quote, first_syntax] = split;
  bool in_word = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote != '\'' && line.substr(i, 2) == "\\\n") {
      ++i;
      continue;
    }
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (quote == 0 && first_syntax == 0 && (IsOneOf(c, "|&;<>$`*") || (c == '~' && !in_word)))
      first_syntax = c;
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && i + 1 < line.size() &&
        (quote == 0 || (quote == '"' && IsOneOf(line[i + 1], "\"\\$`")))) {
      words.back() += line[++i];
    } else if ((c == '\'' || c == '"') && (quote == 0 || quote == c)) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return split;
}

}  // namespace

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

std::vector<std::string> SplitShellWords(std::string_view line) { return Split(line).words; }

std::vector<std::string> SplitTypedCommand(std::string_view line) {
  SplitLine split = Split(line);
  if (split.open_quote != 0) throw UsageError("a {} is never closed.", split.open_quote);
  if (split.first_syntax != 0) {
    throw UsageError(
        "{} means something only to a shell, and none is used.\n  Put it in quotes, or write: "
        "sh -c '...'",
        split.first_syntax);
  }
  return std::move(split.words);
}

}  // namespace wg
