#pragma once

#include <span>
#include <string>

namespace wg::os {

// The words as a POSIX shell would need them typed.
std::string QuoteForShell(std::span<const std::string> words);

}  // namespace wg::os
