// For a trace with no stacks, such as an imported one: the ranges that are open at a call make a
// path too, and a framework's own ranges make nearly the same one.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "model/work.h"

namespace wg::model {

// Visits all work with the names of its innermost 64 ranges, outermost first, as text ids.
void ForEachRangePath(const Selection& selection,
                      const std::function<void(const Work&, std::span<const uint32_t>)>& visit);

}  // namespace wg::model
