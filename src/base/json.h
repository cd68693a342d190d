// Writes all of our JSON, straight into a string. It is not a library's writer for two reasons:
// names may hold any bytes and must come out inert (see inert.h), and RapidJSON takes three times
// as long over the 100,000 small numbers of a viewport.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wg {

// JsonWriter().BeginObject().Member("id", 1).Key("list").BeginArray().Value(2).End().End().Take()
class JsonWriter {
 public:
  enum class Style { kCompact, kSpaced };  // The second has a space after each comma and colon.

  JsonWriter() = default;
  explicit JsonWriter(Style style) : spaced_(style == Style::kSpaced) {}

  JsonWriter& BeginObject() { return Begin('{', '}'); }
  JsonWriter& BeginArray() { return Begin('[', ']'); }
  JsonWriter& End();
  JsonWriter& Key(std::string_view name);
  // What comes next, be it a key, a value or an end, begins a line with so many spaces.
  JsonWriter& NewLine(size_t indent = 0);

  JsonWriter& Null() { return Raw("null"); }
  JsonWriter& Value(bool flag) { return Raw(flag ? "true" : "false"); }
  // The least integer, which the store uses for null, is null.
  template <std::integral Number>
  JsonWriter& Value(Number number) {
    return Integer(static_cast<int64_t>(number));
  }
  // What is not finite is null.
  JsonWriter& Value(double number);
  JsonWriter& Value(std::string_view text);
  JsonWriter& Value(const char* text) { return Value(std::string_view(text)); }
  // A value that is JSON already.
  JsonWriter& Raw(std::string_view json);

  template <class Type>
  JsonWriter& Member(std::string_view name, const Type& value) {
    return Key(name).Value(value);
  }
  template <class Range>
  JsonWriter& Array(std::string_view name, const Range& values) {
    Key(name).BeginArray();
    for (const auto& value : values) Value(value);
    return End();
  }
  template <class Range, class Project>
  JsonWriter& Array(std::string_view name, const Range& items, Project value_of) {
    Key(name).BeginArray();
    if constexpr (std::signed_integral<decltype(value_of(*std::begin(items)))>) {
      integers_.clear();
      for (const auto& item : items) integers_.push_back(value_of(item));
      Integers(integers_);
    } else {
      for (const auto& item : items) Value(value_of(item));
    }
    return End();
  }

  size_t size() const { return text_.size(); }
  // What was written since the last call. So a long document can go out in pieces.
  std::string Take() { return std::exchange(text_, {}); }

 private:
  JsonWriter& Begin(char opener, char closer);
  JsonWriter& Integer(int64_t number) { return Integers({&number, 1}); }
  JsonWriter& Integers(std::span<const int64_t> numbers);
  void Separate();
  void StartPendingLine();

  std::string text_;
  std::string closers_;
  std::vector<int64_t> integers_;
  std::string pending_line_;
  bool spaced_ = false;
  bool after_value_ = false;
};

}  // namespace wg
