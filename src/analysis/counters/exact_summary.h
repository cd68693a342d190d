#pragma once

#include "analysis/table/report.h"
#include "model/selection.h"

namespace wg::analysis {

// What `warpglass counters` prints when its command has ended.
Report ExactSummary(const Selection& selection);

}  // namespace wg::analysis
