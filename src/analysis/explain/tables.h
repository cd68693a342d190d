// The tables of the idle, gaps and steps views, and the forms of them that `explain` shows.
#pragma once

#include <span>

#include "analysis/table/table.h"
#include "model/job/idle_totals.h"
#include "model/steps/steps.h"

namespace wg::analysis {

Table IdleTable(const Selection& selection, const ModelLimits& limits);
Table GapsTable(const Selection& selection, const ModelLimits& limits);
Table StepsTable(const Selection& selection, const ModelLimits& limits);

Table IdleTable(const Job& job, const IdleTotals& totals);
// The time before the first task and after the last, by cause and place.
Table OutsideTable(const Job& job, std::span<const Idle> before, std::span<const Idle> after);
// The slow steps that overlap `window` and lost most time, in that order.
Table SlowStepsTable(const Job& job, const Steps& steps, TimeSpan window, size_t most);

}  // namespace wg::analysis
