#pragma once

#include "analysis/table/report.h"
#include "model/selection.h"

namespace wg::analysis {

// Says at which collective a job stood still, where each rank was, which ranks disagree, and which
// have no file. These go at the start of the report, if there is anything to say.
// A timeout ends a hung kernel, which then looks like a very slow one. So this returns the part of
// the selection before that, which is what advice can rest on.
Selection AddHangs(const Selection& selection, Report& report);

}  // namespace wg::analysis
