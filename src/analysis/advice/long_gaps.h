// Long stretches of host time between two calls.
#pragma once

#include <string>

#include "analysis/advice/flagged_calls.h"

namespace wg::analysis::explain {

// Those of the steady steps that prepare an upload, or else all the others.
FlaggedCalls LongGaps(const AdviceContext& context, bool of_input);

// A gap before this call that is no longer than this may only be fetching a batch that is ready.
int64_t LongestFetchNs(const Model& model, const Process& process, const ApiCall& call);

// Says in the advice whether its place is the gap's own. Returns a sentence about the call on the
// gap's other side, if that adds anything.
std::string DescribeGapPlace(const Model& model, const FlaggedCalls::FlaggedCall& gap,
                             Advice& advice);

}  // namespace wg::analysis::explain
