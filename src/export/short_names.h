#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wg::exports {

// An inert form of each of the different `names`, at most `width` cells wide (8 or more). No two
// are the same: where names begin alike, the forms show the places at which they part.
std::vector<std::string> ShortNames(std::span<const std::string_view> names, size_t width);

}  // namespace wg::exports
