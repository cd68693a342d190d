#pragma once

#include <span>

#include "store/row_sink.h"
#include "store/trace.h"

namespace wg::import {

// Writes the rows of all `traces` as one trace: on one time axis, with processes numbered by rank.
// A device that several traces saw stays one, and a device keeps its number unless another has it.
// The cycles of one process stay one process. There must be at least one trace.
void MergeTraces(std::span<const store::Trace> traces, store::RowSink& sink);

}  // namespace wg::import
