// The tables that `explain` shares with the idle and steps views.
#pragma once

#include "analysis/table/table.h"
#include "model/job/idle_totals.h"
#include "model/job/steps.h"

namespace wg::analysis {

Table IdleTable(const Model& model, const IdleTotals& totals);
// The slow steps that lost most time, in that order.
Table SlowStepsTable(const Model& model, const Steps& steps, size_t most);

}  // namespace wg::analysis
