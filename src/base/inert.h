// Names come from the profiled program and may hold any bytes. These make them harmless where they
// are shown. What is not shown as itself is shown as an escape, such as \x1b or \u202e.
#pragma once

#include <string>
#include <string_view>

namespace wg {

// One line of valid UTF-8 with no control, format (bidi, zero-width) or separator characters.
std::string InertLine(std::string_view text);
// The same, but newlines stay.
std::string InertLines(std::string_view text);

// A quoted JSON string that decodes to `text`, and is itself inert in a terminal and in a <script>.
// JSON cannot hold a byte that is not UTF-8: that decodes to four characters, such as \xff.
void AppendJsonString(std::string_view text, std::string& out);

// InertLines, quoted as RFC 4180 asks, with a ' before what a spreadsheet would take for a formula.
void AppendCsvField(std::string_view text, std::string& out);

}  // namespace wg
