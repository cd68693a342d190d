#include "wire/launch_choice.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace wg::wire {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool Glob(std::string_view pattern, std::string_view text) {
  size_t at = 0, star = kNone, resume = 0;
  for (size_t i = 0; i < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      star = at++;
      resume = i;
    } else if (at < pattern.size() && (pattern[at] == '?' || pattern[at] == text[i])) {
      ++at;
      ++i;
    } else if (star != kNone) {
      at = star + 1;
      i = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == kNone;
}

// Calls `visit` with each place that no brackets enclose, that of an opening bracket included.
template <class Visit>
void ForEachOutside(std::string_view text, Visit visit) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (depth == 0) visit(i);
    if (text[i] == '<' || text[i] == '(') ++depth;
    if ((text[i] == '>' || text[i] == ')') && depth > 0) --depth;
  }
}

LaunchChoice ParseOne(std::string_view item) {
  const auto wrong = [&](std::string_view why) {
    return UsageError("'{}' is not NAME or NAME:START:STEP:STOP: {}.", item, why);
  };
  // From the right, since a name may hold colons.
  std::string_view name = item;
  std::vector<std::string_view> numbers;
  for (size_t colon = 0; numbers.size() < 3 && (colon = name.rfind(':')) != kNone;) {
    const std::string_view field = name.substr(colon + 1);
    if (field.find_first_not_of("-0123456789") != kNone) break;
    numbers.insert(numbers.begin(), field);
    name = name.substr(0, colon);
  }
  if (name.empty()) throw wrong("the name is empty");
  LaunchChoice choice{std::string(name)};
  if (numbers.empty()) return choice;
  if (numbers.size() < 3) throw wrong("it takes three numbers or none");
  const auto read = [&](std::string_view field, uint64_t& number) {
    if (field.empty()) return;
    const auto [end, error] = std::from_chars(field.begin(), field.end(), number);
    if (error != std::errc() || end != field.end() || number == 0) {
      throw wrong("each is a whole number from 1");
    }
  };
  read(numbers[0], choice.start);
  read(numbers[1], choice.step);
  read(numbers[2], choice.stop);
  if (choice.stop < choice.start) throw wrong("STOP is before START");
  return choice;
}

}  // namespace

bool LaunchChoice::NamesKernel(std::string_view name) const {
  std::vector<size_t> starts{0}, ends{name.size()};
  ForEachOutside(name, [&](size_t i) {
    if (name[i] == ' ' || name.substr(0, i + 1).ends_with("::")) {
      starts.push_back(i + 1);
      ends.resize(1);  // Those brackets belonged to a return type or a scope.
    }
    if (name[i] == '<' || name[i] == '(') ends.push_back(i);
  });
  return std::ranges::any_of(starts, [&](size_t from) {
    return std::ranges::any_of(ends, [&](size_t end) {
      return from < end && Glob(pattern, name.substr(from, end - from));
    });
  });
}

bool LaunchChoice::NamesRange(std::string_view name) const { return Glob(pattern, name); }

std::vector<LaunchChoice> ParseLaunchChoices(std::string_view text) {
  std::vector<LaunchChoice> choices;
  size_t start = 0;
  ForEachOutside(text, [&](size_t i) {
    if (text[i] != ',') return;
    choices.push_back(ParseOne(text.substr(start, i - start)));
    start = i + 1;
  });
  choices.push_back(ParseOne(text.substr(start)));
  return choices;
}

std::string FormatLaunchChoices(const std::vector<LaunchChoice>& choices) {
  std::string text;
  for (const auto& [pattern, start, step, stop] : choices) {
    text += fmt::format("{}{}:{}:{}:{}", text.empty() ? "" : ",", pattern, start, step, stop);
  }
  return text;
}

std::string PatternForSymbol(std::string_view symbol) {
  return fmt::format("#{:x}", std::hash<std::string_view>()(symbol));
}

}  // namespace wg::wire
