#pragma once

#include "analysis/table/report.h"
#include "model/selection.h"

namespace wg::analysis {

// A line for each warning and error, in full.
Section Problems(const Selection& selection);

}  // namespace wg::analysis
