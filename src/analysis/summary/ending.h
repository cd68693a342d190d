#pragma once

#include <cstddef>

#include "analysis/summary/run_totals.h"
#include "analysis/table/report.h"

namespace wg::analysis {

// Adds three sections, which have rows only after an abnormal end: how the target ended, the call
// that each thread was in, and the kernels that were launched and not finished.
void AddEnding(const RunTotals& totals, size_t text_rows, Report& report);

}  // namespace wg::analysis
