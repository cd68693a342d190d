#pragma once

#include <optional>

#include "record/options.h"
#include "record/run.h"

namespace wg::record {

// If `options.pid` belongs to a job that `warpglass trace` started, records it through that job's
// recorder (see remote_control.h). Nothing if it does not. Throws an Error.
std::optional<Outcome> RecordPausedJob(const Options& options, FrontEnd& front_end);

}  // namespace wg::record
