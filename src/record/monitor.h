#pragma once

#include <functional>
#include <string>

#include "record/options.h"
#include "record/trace_output.h"

namespace wg::record {

// Records the GPUs' counters and state, with no program of its own. `go_on` is asked many times a
// second. Throws an Error if the trace cannot be written.
void Monitor(const Options& options, const std::string& command, TraceOutput& output,
             const std::function<bool()>& go_on);

}  // namespace wg::record
