#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace wg {

// A failure whose message is for the user: what happened, why, and on further lines what to do.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The command line was wrong, which has an exit status of its own.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The text for an errno value.
inline std::string SystemMessage(int error_number) {
  return std::generic_category().message(error_number);
}

}  // namespace wg
