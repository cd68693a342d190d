// A profiler with a schedule writes a file for each cycle, and so does XLA for each session. Such
// files follow one process and its GPUs, with unobserved time between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "store/trace.h"

namespace wg::import {

struct Cycle {
  size_t first;  // The earliest trace of its process: itself, unless it continues another.
  bool has_others = false;           // Its process has other cycles.
  int64_t start_ns = 0, end_ns = 0;  // On the merged time axis, if it has others.
  // To add to its correlation ids and origins, where they begin anew.
  int64_t correlation_shift = 0;
  int64_t origin_shift = 0;
};

// One for each trace. `shifts_ns` put them on one time axis.
std::vector<Cycle> FindCycles(std::span<const store::Trace> traces,
                              std::span<const int64_t> shifts_ns);

}  // namespace wg::import
