// The profiler's own cost. build.h has the stages that put it into a model, for the replay.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/observed_time.h"
#include "model/selection.h"

namespace wg::model {

// The part of the `costs` table that was paid in the observed time of the selection's span, or null
// if it has no rows. The start-up and CUPTI's set-up have times of their own. The rest is shared
// out over the calls.
int64_t ObservedCostNs(const Selection& selection, const ObservedTime& observed);

// By process: when stacks and operators were recorded, in a trace that samples them.
std::map<int64_t, TimeSpans> DetailTimes(const Selection& selection);
// What they cost one call of a process with these costs. Null if those do not say.
int64_t DetailCostOfCall(const std::vector<store::CostRow>& costs);

}  // namespace wg::model
