// Which launches to measure: NAME[:START:STEP:STOP],... The command line checks it, and each probe
// follows it.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace wg::wire {

struct LaunchChoice {
  // `name` is demangled. The pattern may leave out its return type, parameters, template arguments
  // and outer namespaces.
  bool NamesKernel(std::string_view name) const;
  bool NamesRange(std::string_view name) const;
  // Launches count from 1.
  bool Takes(uint64_t launch) const {
    return launch >= start && launch <= stop && (launch - start) % step == 0;
  }

  std::string pattern;  // In it, * stands for any text and ? for any byte.
  uint64_t start = 1;
  uint64_t step = 1;
  uint64_t stop = std::numeric_limits<uint64_t>::max();
};

// Throws a UsageError.
std::vector<LaunchChoice> ParseLaunchChoices(std::string_view text);
std::string FormatLaunchChoices(const std::vector<LaunchChoice>& choices);

// A short pattern that stands for just this symbol, however long that is.
std::string PatternForSymbol(std::string_view symbol);

}  // namespace wg::wire
