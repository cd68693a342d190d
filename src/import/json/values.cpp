#include "import/json/values.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>

#include "import/json/scanner.h"
#include "store/cell.h"

namespace wg::import::json {
namespace {

using store::kNull;

std::string_view Unquoted(std::string_view raw) {
  return raw.size() >= 2 && raw.front() == '"' ? raw.substr(1, raw.size() - 2) : raw;
}

bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

inline std::string_view TakeDigits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && IsDigit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool TakeSign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

// The code unit of the \uXXXX at the start of `text`.
std::optional<char32_t> UnitAt(std::string_view text) {
  uint32_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  if (std::from_chars(text.begin() + 2, text.begin() + 6, unit, 16).ptr != text.begin() + 6)
    return std::nullopt;
  return unit;
}

void AppendUtf8(char32_t code, std::string& out) {
  const auto point = static_cast<utf8proc_int32_t>(code);
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size =
      utf8proc_encode_char(utf8proc_codepoint_valid(point) ? point : 0xFFFD, bytes.data());
  out.append(bytes.begin(), bytes.begin() + size);
}

// Decodes the escape at the start of `text`, and returns its length.
size_t AppendEscape(std::string_view text, std::string& out) {
  constexpr std::string_view kWritten = "\"\\/bfnrt";
  constexpr std::string_view kMeant = "\"\\/\b\f\n\r\t";
  if (const size_t which = text.size() > 1 ? kWritten.find(text[1]) : std::string_view::npos;
      which != std::string_view::npos) {
    out += kMeant[which];
    return 2;
  }
  const std::optional<char32_t> unit = UnitAt(text);
  if (!unit) {
    out += '\\';
    return 1;
  }
  const char32_t low = UnitAt(text.substr(6)).value_or(0);
  if (*unit >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10) {
    AppendUtf8(0x10000 + ((*unit & 0x3FF) << 10) + (low & 0x3FF), out);
    return 12;
  }
  AppendUtf8(*unit, out);
  return 6;
}

}  // namespace

std::string_view TextOf(std::string_view raw, std::string& storage) {
  if (raw == "null") return {};
  std::string_view rest = Unquoted(raw);
  size_t escape = rest.find('\\');
  if (escape == std::string_view::npos) return rest;
  storage.clear();
  for (; escape != std::string_view::npos; escape = rest.find('\\')) {
    storage += rest.substr(0, escape);
    rest.remove_prefix(escape + AppendEscape(rest.substr(escape), storage));
  }
  return storage += rest;
}

int64_t ScaledOf(std::string_view raw, int decimals) {
  std::string_view rest = Unquoted(raw);
  const bool negative = TakeSign(rest);
  const std::string_view whole = TakeDigits(rest);
  std::string_view fraction;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    fraction = TakeDigits(rest);
  }
  if (whole.empty() && fraction.empty()) return kNull;
  if (rest.starts_with('e') || rest.starts_with('E')) {
    rest.remove_prefix(1);
    const int sign = TakeSign(rest) ? -1 : 1;
    const std::string_view digits = TakeDigits(rest);
    int16_t exponent = 0;
    if (std::from_chars(digits.begin(), digits.end(), exponent).ec != std::errc()) return kNull;
    decimals += sign * std::min<int>(exponent, 400);
  }
  if (!rest.empty()) return kNull;

  const auto digit = [&](int64_t place) -> uint64_t {
    if (place < std::ssize(whole)) return whole[place] - '0';
    place -= std::ssize(whole);
    return place < std::ssize(fraction) ? fraction[place] - '0' : 0;
  };
  constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();
  const int64_t places = std::ssize(whole) + decimals;
  uint64_t value = 0;
  for (int64_t place = 0; place < places; ++place) {
    if (value > kLargest / 10) return kNull;
    value = 10 * value + digit(place);
  }
  if (places >= 0 && digit(places) >= 5) ++value;
  if (value > kLargest) return kNull;
  return negative ? -static_cast<int64_t>(value) : static_cast<int64_t>(value);
}

double RealOf(std::string_view raw) {
  const std::string_view text = Unquoted(raw);
  double value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && stop == text.end() ? value : store::kNullReal;
}

void AppendCompact(std::string_view raw, std::string& out) {
  bool quoted = false;
  bool escaped = false;
  for (const char letter : raw) {
    if (quoted || !IsSpace(letter)) out += letter;
    if (letter == '"' && !escaped) quoted = !quoted;
    escaped = letter == '\\' && !escaped;
  }
}

}  // namespace wg::import::json
