#pragma once

#include "analysis/table/report.h"
#include "store/trace.h"

namespace wg::analysis {

// Says at which collective a job stood still, where each rank was, which ranks disagree, and which
// have no file. These go at the start of the report, if there is anything to say.
void AddHangs(const store::Trace& trace, Report& report);

}  // namespace wg::analysis
