#pragma once

#include "record/options.h"
#include "record/run.h"

namespace wg::record {

// `warpglass counters`: a run of the command for each pass that ranges need, and else one.
Outcome RunCounters(Options options, FrontEnd& front_end);

}  // namespace wg::record
