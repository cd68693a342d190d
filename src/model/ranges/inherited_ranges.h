// The ranges that hold work only through its origin. A view counts what SweepRanges finds, and then
// adds these, so a trace with no origins pays nothing for them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "model/work.h"

namespace wg::model {

struct Heir {
  const Work& work;
  std::span<const uint32_t> inherited;  // Names as text ids, each once; none that its call is in.
  bool has_own;                         // Its call is inside some range.
};

// Visits the work that inherits any range.
void ForEachHeir(const Selection& of_ranges, const Selection& of_work,
                 const std::function<void(const Heir&)>& visit);

}  // namespace wg::model
