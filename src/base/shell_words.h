#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wg {

// The words as a POSIX shell would need them typed.
std::string QuoteForShell(std::span<const std::string> words);

// The reverse, for any quoting by ', " and \. Nothing is expanded, and an open quote runs to the
// end.
std::vector<std::string> SplitShellWords(std::string_view line);

// The same for a command that a person typed, and that no shell will run. Throws a UsageError for
// an open quote, and for what only a shell would understand, such as a pipe or a variable.
std::vector<std::string> SplitTypedCommand(std::string_view line);

}  // namespace wg
