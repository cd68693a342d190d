// Reads the raw text of one JSON value. Numbers may also be written as strings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wg::import::json {

// A string's content, or any other value's text; empty for null. The result may lie in `storage`.
// An escape that JSON lacks, as in a Windows path, stays as it is.
std::string_view TextOf(std::string_view raw, std::string& storage);

// The number times 10^`decimals`, rounded to the nearest, with no floating point on the way: a
// double cannot hold today's date in nanoseconds. store::kNull if it is no number or too large.
int64_t ScaledOf(std::string_view raw, int decimals);
inline int64_t IntOf(std::string_view raw) { return ScaledOf(raw, 0); }

// NaN if it is no number.
double RealOf(std::string_view raw);

// Appends the value without the spaces between its parts.
void AppendCompact(std::string_view raw, std::string& out);

}  // namespace wg::import::json
