#pragma once

#include "analysis/report.h"
#include "analysis/selection.h"

namespace wg::analysis {

// A line for each warning and error, in full.
Section Problems(const Selection& selection);

}  // namespace wg::analysis
