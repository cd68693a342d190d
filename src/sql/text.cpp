#include "sql/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <cstdint>

namespace wg::sql {

std::optional<std::string> RepairUtf8(std::string_view text, const char* escape) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  std::string repaired;
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    int32_t code = 0;
    const auto left = static_cast<utf8proc_ssize_t>(text.size() - at);
    const auto size = bytes[at] < 0x80 ? 1 : utf8proc_iterate(bytes + at, left, &code);
    if (size > 0) {
      at += size;
    } else {
      repaired.append(text.substr(copied, at - copied))
          .append(fmt::format(fmt::runtime(escape), bytes[at]));
      copied = ++at;
    }
  }
  if (copied == 0) return std::nullopt;
  return repaired.append(text.substr(copied));
}

std::string Literal(std::string_view text) {
  std::string literal = "'";
  for (const char c : text) literal.append(c == '\'' ? 2 : 1, c);
  return literal + "'";
}

}  // namespace wg::sql
