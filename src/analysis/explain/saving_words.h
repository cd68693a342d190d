#pragma once

#include <string>

#include "analysis/explain/findings.h"
#include "analysis/table/report.h"

namespace wg::analysis::explain {

// What savings are shares of. The summary's shares are of the time as it was recorded.
std::string BaselineInWords(const Findings& findings);
// "12.00 ms: 45% of the GPU phase, 9% of the run"
std::string SavingInWords(const Findings& findings, int64_t saving_ns);
// "5.10 ms a step: 9% of 60.00 ms"
std::string StepSavingInWords(const Findings& findings, int64_t step_saving_ns);

// A paragraph, for text alone.
Section Prose(std::string title, const std::string& text);

}  // namespace wg::analysis::explain
