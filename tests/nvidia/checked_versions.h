#pragma once

#include <set>

namespace wg::test {

// The CUPTI_API_VERSION of each set of headers that layout_check.cpp was compiled against.
inline std::set<int>& CheckedCuptiVersions() {
  static std::set<int> versions;
  return versions;
}

}  // namespace wg::test
