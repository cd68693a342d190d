#include "http/json.h"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "export/inert.h"
#include "store/cell.h"

namespace wg::http {

void JsonWriter::Separate() {
  if (after_value_) text_ += ',';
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
  text_ += closers_.back();
  closers_.pop_back();
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view name) {
  Value(name);
  text_ += ':';
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::Integer(int64_t number) {
  if (number == store::kNull) return Null();
  std::array<char, 24> text{','};
  const char* start = text.data() + (std::exchange(after_value_, true) ? 0 : 1);
  text_.append(start, std::to_chars(text.begin() + 1, text.end(), number).ptr - start);
  return *this;
}

JsonWriter& JsonWriter::Value(double number) {
  if (!std::isfinite(number)) return Null();
  std::array<char, 32> text{};
  return Raw({text.data(), std::to_chars(text.begin(), text.end(), number).ptr});
}

JsonWriter& JsonWriter::Value(std::string_view text) {
  Separate();
  exports::AppendJsonString(text, text_);
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  Separate();
  text_ += json;
  return *this;
}

}  // namespace wg::http
