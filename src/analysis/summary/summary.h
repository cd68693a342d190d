#pragma once

#include "analysis/summary/run_totals.h"
#include "analysis/table/report.h"
#include "model/selection.h"

namespace wg::analysis {

// A dozen lines of text for the end of a recording. It reads nothing but the totals.
Report ShortSummary(const RunTotals& totals);

// Text shows the first ten rows of each table; CSV and JSON have them all.
Report Summary(const Selection& selection);

}  // namespace wg::analysis
