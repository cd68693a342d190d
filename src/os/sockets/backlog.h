#pragma once

#include <climits>

namespace wg::os {

// For listen(), which cuts it to the system's limit. SOMAXCONN is only 128 in older headers.
inline constexpr int kLongestBacklog = INT_MAX;

}  // namespace wg::os
