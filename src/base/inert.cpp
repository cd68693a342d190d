#include "base/inert.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdint>

namespace wg {
namespace {

bool IsHarmless(int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF &&
         category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP;
}

// Appends `text`, leaving harmful characters and the ASCII that `is_special` to `escape`. That gets
// a code point, or minus the byte where it is not UTF-8.
template <class IsSpecial, class Escape>
void AppendEscaped(std::string_view text, std::string& out, IsSpecial is_special, Escape escape) {
  const auto is_plain = [&](char byte) { return byte >= ' ' && byte <= '~' && !is_special(byte); };
  for (;;) {
    const size_t plain = std::ranges::find_if_not(text, is_plain) - text.begin();
    out.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) return;

    int32_t code = 0;
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    const auto size = utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &code);
    if (size > 1 && IsHarmless(code)) {
      out.append(text.substr(0, size));
    } else {
      escape(size > 0 ? code : -bytes[0]);
    }
    text.remove_prefix(size > 0 ? size : 1);
  }
}

std::string VisibleEscape(int32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  if (code < 0x80) return fmt::format("\\x{:02x}", std::abs(code));
  return code > 0xffff ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code);
}

std::string JsonEscape(int32_t code) {
  if (code < 0) return "\\" + VisibleEscape(code);
  if (code == '"' || code == '\\') return {'\\', static_cast<char>(code)};
  if (code == '\n') return "\\n";
  if (code <= 0xffff) return fmt::format("\\u{:04x}", code);
  return JsonEscape(0xd800 + ((code - 0x10000) >> 10)) + JsonEscape(0xdc00 + (code & 0x3ff));
}

std::string Inert(std::string_view text, bool keep_newlines) {
  std::string out;
  AppendEscaped(
      text, out, [](char) { return false; },
      [&](int32_t code) { out += keep_newlines && code == '\n' ? "\n" : VisibleEscape(code); });
  return out;
}

}  // namespace

std::string InertLine(std::string_view text) { return Inert(text, false); }
std::string InertLines(std::string_view text) { return Inert(text, true); }

void AppendJsonString(std::string_view text, std::string& out) {
  // Templates are full of '<'. Only "</" and "<!" mean something inside a script.
  const auto is_special = [](char byte) {
    return byte == '"' || byte == '\\' || byte == '/' || byte == '!';
  };
  out += '"';
  AppendEscaped(text, out, is_special, [&](int32_t code) {
    if ((code == '/' || code == '!') && out.back() != '<') {
      out += static_cast<char>(code);
    } else {
      out += JsonEscape(code);
    }
  });
  out += '"';
}

void AppendCsvField(std::string_view text, std::string& out) {
  const std::string inert = InertLines(text);
  // Some locales' spreadsheets split at semicolons.
  const auto needs_quotes = [](char c) { return c == ',' || c == '"' || c == '\n' || c == ';'; };
  const bool quoted = inert.empty() || std::ranges::any_of(inert, needs_quotes);
  if (quoted) out += '"';
  const size_t first = inert.find_first_not_of(" \n");
  if (first != std::string::npos && inert.find_first_of("=+-@", first) == first) out += '\'';
  for (const char c : inert) {
    if (c == '"') out += '"';
    out += c;
  }
  if (quoted) out += '"';
}

}  // namespace wg
