// Measures and cuts inert text by the cells that it takes in a terminal.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace wg::exports {

size_t DisplayWidth(std::string_view text);

// The longest start of `text` that takes at most `width` cells.
std::string_view Head(std::string_view text, size_t width);

// At least one line. Breaks at newlines and spaces, and within a word that is longer than a line.
std::vector<std::string_view> Wrap(std::string_view text, size_t width);

}  // namespace wg::exports
