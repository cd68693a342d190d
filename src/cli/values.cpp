#include "cli/values.h"

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "os/error.h"
#include "store/cell.h"

namespace wg::cli {

int64_t ParseCount(std::string_view text) {
  int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < 0) {
    throw UsageError("'{}' is not a whole number of 0 or more.", text);
  }
  return count;
}

int64_t ParseDurationNs(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 9> kUnits{{{"ns", 1},
                                                                       {"us", 1e3},
                                                                       {"µs", 1e3},
                                                                       {"ms", 1e6},
                                                                       {"s", 1e9},
                                                                       {"", 1e9},
                                                                       {"m", 60e9},
                                                                       {"min", 60e9},
                                                                       {"h", 3600e9}}};
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  for (const auto& [unit, unit_ns] : kUnits) {
    const double ns = number * unit_ns;
    if (error == std::errc() && std::string_view(end, text.end()) == unit && ns >= 0 &&
        ns < static_cast<double>(store::kMaxTimeNs)) {
      return std::llround(ns);
    }
  }
  throw UsageError("'{}' is not a time. Write it like 250ms, 1.5s or 2m.", text);
}

}  // namespace wg::cli
