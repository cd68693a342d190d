#include "http/json.h"

#include <array>
#include <charconv>
#include <cmath>

#include "export/inert.h"
#include "store/cell.h"

namespace wg::http {
namespace {

template <class Number>
JsonWriter& WriteNumber(JsonWriter& json, Number number) {
  std::array<char, 32> digits;
  return json.Raw({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

}  // namespace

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
  return number == store::kNull ? Null() : WriteNumber(*this, number);
}

JsonWriter& JsonWriter::Value(double number) {
  return std::isfinite(number) ? WriteNumber(*this, number) : Null();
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
