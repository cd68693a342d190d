// Puts several traces on one time axis.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "store/row_sink.h"
#include "store/trace.h"

namespace wg::import {

// What to add to each trace's times. How sure that is goes to `sink` as diagnostics.
std::vector<int64_t> AlignTimeAxes(std::span<const store::Trace> traces, store::RowSink& sink);

}  // namespace wg::import
