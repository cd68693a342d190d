#include "base/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/inert.h"

namespace wg {
namespace {

struct Digits {
  std::array<char, 4> text;
  uint8_t size;
};

// These are nearly all of a viewport's numbers. Their lengths vary at random, which makes to_chars
// slow.
const auto kSmallNumbers = [] {
  std::array<Digits, 1024> all{};
  for (size_t i = 0; i < all.size(); ++i) {
    char* text = all[i].text.data();
    all[i].size = std::to_chars(text, text + all[i].text.size(), i).ptr - text;
  }
  return all;
}();

}  // namespace

JsonWriter& JsonWriter::NewLine(size_t indent) {
  pending_line_.assign("\n").append(indent, ' ');
  return *this;
}

void JsonWriter::StartPendingLine() {
  text_ += pending_line_;
  pending_line_.clear();
}

void JsonWriter::Separate() {
  if (after_value_) text_ += spaced_ && pending_line_.empty() ? ", " : ",";
  StartPendingLine();
  after_value_ = true;
}

JsonWriter& JsonWriter::Begin(char opener, char closer) {
  Separate();
  text_ += opener;
  closers_ += closer;
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::End() {
  StartPendingLine();
  text_ += closers_.back();
  closers_.pop_back();
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view name) {
  Value(name);
  text_ += spaced_ ? ": " : ":";
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::Integers(std::span<const int64_t> numbers) {
  if (numbers.empty()) return *this;
  Separate();
  constexpr size_t kLongest = 21;  // With its sign and a comma.
  const size_t start = text_.size();
  text_.resize(start + numbers.size() * kLongest);
  char* out = text_.data() + start;
  for (const int64_t number : numbers) {
    if (number >= 0 && number < std::ssize(kSmallNumbers)) {
      std::memcpy(out, kSmallNumbers[number].text.data(), sizeof(Digits::text));
      out += kSmallNumbers[number].size;
    } else if (number == INT64_MIN) {
      out = std::copy_n("null", 4, out);
    } else {
      out = std::to_chars(out, out + kLongest, number).ptr;
    }
    *out++ = ',';
  }
  text_.resize(out - 1 - text_.data());
  return *this;
}

JsonWriter& JsonWriter::Value(double number) {
  if (!std::isfinite(number)) return Null();
  std::array<char, 32> text{};
  return Raw({text.data(), fmt::format_to(text.data(), "{}", number)});
}

JsonWriter& JsonWriter::Value(std::string_view text) {
  Separate();
  AppendJsonString(text, text_);
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  Separate();
  text_ += json;
  return *this;
}

}  // namespace wg
