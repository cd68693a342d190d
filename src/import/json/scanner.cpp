#include "import/json/scanner.h"

#include <algorithm>

namespace wg::import::json {
namespace {

bool Take(std::string_view& text, char wanted) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

// Whether `rest` is how a document goes on after a value.
bool FollowsValue(std::string_view rest, bool in_array) {
  if (in_array) return Take(rest, ',') || Take(rest, ']');
  if (Take(rest, '}')) {
    return Take(rest, ',') || Take(rest, '}') || Take(rest, ']') || Take(rest, '{') || rest.empty();
  }
  if (!Take(rest, ',') || !Take(rest, '"')) return false;
  rest.remove_prefix(std::min(rest.find('"'), rest.size()));
  return Take(rest, '"') && Take(rest, ':');
}

}  // namespace

void Scanner::SkipRestOfString(const char* first) {
  while (const auto* quote = static_cast<const char*>(std::memchr(at_, '"', end_ - at_))) {
    at_ = quote + 1;
    const char* backslashes = quote;
    while (backslashes > first && backslashes[-1] == '\\') --backslashes;
    if ((quote - backslashes) % 2 == 0) return;
  }
  at_ = end_;
  Fail();
}

void Scanner::SkipGuessedString() {
  for (++at_; (at_ = std::find(at_, end_, '"')) != end_;) {
    // Here the closing quote is missing, and the string has run into the next event.
    if (std::string_view(at_, end_).starts_with("\"ph\"")) break;
    if (FollowsValue({++at_, end_}, in_array_)) return;
  }
  Fail();
}

void Scanner::SkipContainer() {
  if (*at_ == '{') {
    Members([&](std::string_view) { Value(); });
  } else {
    Elements([&] { Value(); });
  }
}

std::string_view Scanner::Fail() {
  if (failure_ == nullptr) failure_ = at_;
  at_ = end_;
  return {};
}

}  // namespace wg::import::json
