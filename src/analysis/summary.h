#pragma once

#include "analysis/digest.h"
#include "analysis/report.h"
#include "analysis/selection.h"

namespace wg::analysis {

// A dozen lines of text for the end of a recording. It reads nothing but the digest.
Report ShortSummary(const Digest& digest);

// Text shows the first ten rows of each table; CSV and JSON have them all.
Report Summary(const Selection& selection);

}  // namespace wg::analysis
