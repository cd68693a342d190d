#pragma once

#include "record/options.h"
#include "record/run.h"

namespace wg::record {

// Records the GPUs' counters and state, with no program of its own, until the duration is over, the
// watched process ends or a signal comes. Throws an Error.
Outcome Monitor(Options options, FrontEnd& front_end);

}  // namespace wg::record
