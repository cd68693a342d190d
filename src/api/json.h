// Writes JSON straight into a string. A viewport has some 100,000 numbers, which is too many to go
// through a tree, and its names may hold any bytes.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wg::api {

// JsonWriter().BeginObject().Member("id", 1).Key("list").BeginArray().Value(2).End().End().Take()
class JsonWriter {
 public:
  JsonWriter& BeginObject() { return Begin('{', '}'); }
  JsonWriter& BeginArray() { return Begin('[', ']'); }
  JsonWriter& End();
  JsonWriter& Key(std::string_view name);

  JsonWriter& Null() { return Raw("null"); }
  JsonWriter& Value(bool flag) { return Raw(flag ? "true" : "false"); }
  // The store's null is null.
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
  std::string Take() { return std::move(text_); }

 private:
  JsonWriter& Begin(char opener, char closer);
  JsonWriter& Integer(int64_t number) { return Integers({&number, 1}); }
  JsonWriter& Integers(std::span<const int64_t> numbers);
  void Separate();

  std::string text_;
  std::string closers_;
  std::vector<int64_t> integers_;
  bool after_value_ = false;
};

}  // namespace wg::api
