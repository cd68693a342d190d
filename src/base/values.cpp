#include "base/values.h"

#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error.h"

namespace wg {
namespace {

std::optional<int64_t> ParseWithUnit(
    std::string_view text, std::initializer_list<std::pair<std::string_view, double>> units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  for (const auto& [unit, factor] : units) {
    const double value = number * factor;
    if (error == std::errc() && std::string_view(end, text.end()) == unit && value >= 0 &&
        value < 0x1p62) {
      return std::llround(value);
    }
  }
  return std::nullopt;
}

}  // namespace

int64_t ParseCount(std::string_view text) {
  int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < 0) {
    throw UsageError("'{}' is not a whole number of 0 or more.", text);
  }
  return count;
}

double ParseDecimal(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) {
    throw UsageError("'{}' is not a number. Write it like 10 or 2.5.", text);
  }
  return number;
}

int64_t ParseBytes(std::string_view text) {
  const auto bytes = ParseWithUnit(text, {{"", 1},
                                          {"B", 1},
                                          {"kB", 1e3},
                                          {"KB", 1e3},
                                          {"MB", 1e6},
                                          {"GB", 1e9},
                                          {"TB", 1e12},
                                          {"KiB", 0x1p10},
                                          {"MiB", 0x1p20},
                                          {"GiB", 0x1p30},
                                          {"TiB", 0x1p40}});
  if (!bytes) throw UsageError("'{}' is not a size. Write it like 500MB or 16GiB.", text);
  return *bytes;
}

int64_t ParseDurationNs(std::string_view text) {
  const auto ns = ParseWithUnit(text, {{"ns", 1},
                                       {"us", 1e3},
                                       {"µs", 1e3},
                                       {"ms", 1e6},
                                       {"s", 1e9},
                                       {"", 1e9},
                                       {"m", 60e9},
                                       {"min", 60e9},
                                       {"h", 3600e9},
                                       {"d", 86400e9}});
  if (!ns) throw UsageError("'{}' is not a time. Write it like 250ms, 1.5s or 2m.", text);
  return *ns;
}

std::string FormatDurationExactly(int64_t ns) {
  for (const char* unit : {"ns", "us", "ms"}) {
    if (ns % 1000 != 0) return fmt::format("{}{}", ns, unit);
    ns /= 1000;
  }
  return fmt::format("{}s", ns);
}

}  // namespace wg
