#pragma once

#include "analysis/table/report.h"
#include "model/selection.h"

namespace wg::analysis {

// What `warpglass inspect` prints: a line for each kernel, and a closer look at the hottest.
Report InspectionSummary(const Selection& selection);

}  // namespace wg::analysis
