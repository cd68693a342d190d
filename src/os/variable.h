#pragma once

#include <cstdlib>
#include <string>

namespace wg::os {

// The value of an environment variable, which is empty if it is not set.
inline std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace wg::os
