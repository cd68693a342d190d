// The kernels that ranges hold, by the names of both. The time is in proportion to the launches and
// the sums, however many ranges hold each launch. Sums that do not fit in memory wait on disk.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "analysis/model_names.h"
#include "model/work.h"

namespace wg::analysis {

struct KernelInRange {
  uint32_t range;  // Both are text ids.
  uint32_t kernel;
  WorkSum sum;
};

// Visits the sums of each of `ranges` in turn, until `visit` returns false. Returns false if it
// did. `ranges` are text ids or NameSweep::kNoRange. One that holds no kernel is not visited.
bool ForEachRangesKernels(const Selection& of_ranges, const Selection& of_work,
                          std::span<const uint32_t> ranges,
                          const std::function<bool(std::span<KernelInRange>)>& visit);

}  // namespace wg::analysis
