// What the fuzzers run. A target may refuse its input with an Error, and with nothing else.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wg::test {

struct FuzzTarget {
  std::string_view name;
  bool (*run)(std::string_view bytes);  // False if the input was refused.
  std::vector<std::string> (*seeds)();
};

// By its name in scripts/fuzz.
const FuzzTarget& FindFuzzTarget(std::string_view name);

}  // namespace wg::test
