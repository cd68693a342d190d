#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wg::sql {

// SQL, Parquet and protobuf hold only UTF-8. This gives `text` with each other byte written as an
// escape, such as \xff, or nothing if there is no such byte.
std::optional<std::string> RepairUtf8(std::string_view text, const char* escape = "\\x{:02x}");

// `text` as a string constant in a query.
std::string Literal(std::string_view text);

}  // namespace wg::sql
