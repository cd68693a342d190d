// Walks JSON text in memory, and hands out values as their raw text (values.h reads them). It takes
// what profilers write though JSON forbids it: trailing commas, missing values, `inf`, raw control
// characters. A failure sticks, and every later step does nothing, so callers check once.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace wg::import::json {

inline constexpr int kMaxDepth = 256;

inline bool IsSpace(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r';
}

enum class Quotes : uint8_t {
  kEscaped,
  // A string value may hold bare quotes and backslashes. It ends at the first quote after which the
  // document plainly goes on.
  kGuessed,
};

class Scanner {
 public:
  explicit Scanner(std::string_view text, Quotes quotes = Quotes::kEscaped)
      : at_(text.data()), end_(text.data() + text.size()), quotes_(quotes) {}

  // The next character that is not a space, or 0 at the end.
  char Peek() {
    const char* at = at_;  // A member could alias the text, and be stored at each step.
    while (at < end_ && *at <= ' ' && IsSpace(*at)) ++at;
    at_ = at;
    return at < end_ ? *at : '\0';
  }

  // Any value, with its quotes or brackets.
  [[gnu::always_inline]] std::string_view Value() {
    const char first = Peek();
    const char* start = at_;
    if (first == '"') {
      quotes_ == Quotes::kEscaped ? SkipString() : SkipGuessedString();
    } else if (first == '{' || first == '[') {
      SkipContainer();
    } else {
      const char* at = at_;
      while (at < end_ && !kEndsWord[static_cast<unsigned char>(*at)]) ++at;
      at_ = at;
      if (at_ == end_ && depth_ == 0) Fail();  // More of it may follow.
    }
    return failed() ? std::string_view() : std::string_view(start, at_);
  }

  // A member's name, without its quotes and with the colon taken.
  [[gnu::always_inline]] std::string_view Key() {
    if (Peek() != '"') return Fail();
    const char* start = at_ + 1;
    SkipString();
    const char* stop = at_ - 1;
    if (Peek() != ':') return Fail();
    ++at_;
    return {start, stop};
  }

  // `visit(key)` must take the member's value.
  template <class Visit>
  void Members(Visit&& visit) {
    Items('{', '}', [&] {
      const std::string_view key = Key();
      if (!failed()) visit(key);
    });
  }

  // `visit()` must take the element.
  template <class Visit>
  void Elements(Visit&& visit) {
    Items('[', ']', visit);
  }

  const char* position() const { return at_; }

  bool failed() const { return failure_ != nullptr; }
  const char* failure() const { return failure_; }
  bool ran_out() const { return failure_ == end_; }
  bool too_deep() const { return too_deep_; }

 private:
  static constexpr std::array<bool, 256> kEndsWord = [] {
    std::array<bool, 256> ends{};
    for (size_t code = 0; code <= ' '; ++code) ends[code] = true;
    for (const unsigned char letter : std::string_view(",:\"{}[]")) ends[letter] = true;
    return ends;
  }();

  template <class Item>
  void Items(char open, char close, Item&& item) {
    too_deep_ |= depth_ == kMaxDepth;
    if (Peek() != open || too_deep_) {
      Fail();
      return;
    }
    ++at_;
    ++depth_;
    const bool outer_in_array = in_array_;
    in_array_ = open == '[';
    while (!failed() && Peek() != close) {
      item();
      const char next = Peek();
      if (next == ',') {
        ++at_;
      } else if (next != close) {
        Fail();
      }
    }
    if (!failed()) ++at_;
    in_array_ = outer_in_array;
    --depth_;
  }

  // Most strings are short and have no escape, so the first 16 bytes are tried 8 at a time.
  [[gnu::always_inline]] void SkipString() {
    constexpr uint64_t kOnes = 0x0101010101010101;
    const char* first = ++at_;
    for (int words = 0; words < 2 && end_ - at_ >= 8; ++words, at_ += 8) {
      uint64_t word = 0;
      std::memcpy(&word, at_, sizeof(word));
      word ^= kOnes * '"';
      const uint64_t quotes = (word - kOnes) & ~word & (kOnes << 7);
      if (quotes == 0) continue;
      at_ += std::countr_zero(quotes) / 8;
      if (at_[-1] == '\\') break;
      ++at_;
      return;
    }
    SkipRestOfString(first);
  }

  void SkipRestOfString(const char* first);
  void SkipGuessedString();
  void SkipContainer();
  std::string_view Fail();

  const char* at_;
  const char* end_;
  const char* failure_ = nullptr;
  int depth_ = 0;
  Quotes quotes_;
  bool in_array_ = false;
  bool too_deep_ = false;
};

}  // namespace wg::import::json
