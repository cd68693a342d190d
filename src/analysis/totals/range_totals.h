// The GPU work that ranges hold, by their names. A launch costs the same however many are open.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/model_names.h"
#include "model/ranges/name_sweep.h"

namespace wg::analysis {

struct RangeTotals {
  struct Total {
    WideSum ns = 0;
    int64_t kernels = 0;
  };

  // By text id, or NameSweep::kNoRange.
  size_t PlaceOf(uint32_t name) const { return std::min<size_t>(name, by_name.size() - 1); }
  const Total& Of(uint32_t name) const { return by_name[PlaceOf(name)]; }

  std::vector<Total> by_name;  // The last is of the work that no range holds.
  int64_t kernel_names = 0;    // How many different ones were launched.
  int64_t without_call = 0;
  int64_t untimed = 0;  // Of the work that has a call.
};

enum class TimeOf : uint8_t { kAllWork, kKernels };

RangeTotals SumByRange(const Selection& of_ranges, const Selection& of_work, TimeOf time_of,
                       const std::function<bool(const model::HostRange&)>& leaves_out = nullptr);

}  // namespace wg::analysis
