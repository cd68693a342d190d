#pragma once

#include "record/options.h"
#include "record/run.h"

namespace wg::record {

// `warpglass inspect`: a run that samples, one that counts, or both, joined into one trace.
Outcome RunInspection(Options options, FrontEnd& front_end);

}  // namespace wg::record
