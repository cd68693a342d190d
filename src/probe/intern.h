#pragma once

#include <string>
#include <string_view>

namespace wg::probe {

// The one copy of `text`, which is never freed, so Lane::NameNumber may know it by its address.
// Null if memory ran out.
const std::string* Intern(std::string_view text) noexcept;

}  // namespace wg::probe
