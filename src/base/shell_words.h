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

}  // namespace wg
