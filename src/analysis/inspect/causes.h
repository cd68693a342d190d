// Plain words for why code is slow.
#pragma once

#include <string>
#include <string_view>

#include "analysis/inspect/cost.h"

namespace wg::analysis {

// All empty for code that costs too little to have one.
struct Cause {
  std::string_view name;
  std::string detail;  // With the figures that show it.
  std::string_view advice;
};

Cause CauseOf(const Cost& cost);

struct StallWords {
  std::string_view brief;
  std::string_view meaning;
};

// `reason` is CUPTI's. One that is not known stands for itself.
StallWords WordsForStall(std::string_view reason);
// The brief words for the commonest reason; empty with no samples.
std::string_view TopStall(const Cost& cost);

}  // namespace wg::analysis
