// All that changes a GPU's memory, or tells of it, in order of time.
#pragma once

#include <functional>
#include <variant>

#include "store/schema.h"
#include "store/trace.h"

namespace wg::model {

// A FailureRow comes at its end, and a ProcessRow when the process is gone. The samples are
// `memory_used`, `memory_of_others` and `pool_memory`, and an OverheadRow is the loading of code.
// Allocations of the host's or of managed memory are left out.
using MemoryEvent = std::variant<store::AllocationRow, store::TensorEventRow, store::FailureRow,
                                 store::SampleRow, store::ProcessRow, store::OverheadRow>;

// For as long as `visit(time_ns, event)` returns true. Every call gives them in the same order.
void ForEachMemoryEvent(const store::Trace& trace,
                        const std::function<bool(int64_t, const MemoryEvent&)>& visit);

}  // namespace wg::model
