// Why a run took as long as it did, and which fixes would save most. docs/explain.md has the
// method.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analysis/explain/what_if.h"
#include "analysis/table/report.h"
#include "model/job/limits.h"
#include "model/selection.h"

namespace wg::analysis {

inline constexpr FilterKinds kExplainFilters = kByTime | kByProcess | kByDevice;

// Throws a UsageError for a filter beyond kExplainFilters, and an Error if no kernel fits a WhatIf.
Report Explain(const Selection& selection, std::span<const WhatIf> what_ifs = {},
               const ModelLimits& limits = {});

// The memory, the verdict and the best three fixes, for the text that follows a recording.
void AddBriefExplanation(const Selection& selection, Report& report);

}  // namespace wg::analysis
