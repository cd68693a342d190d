// Long stretches of host time between two calls.
#pragma once

#include <string>

#include "analysis/advice/suspects.h"

namespace wg::analysis::explain {

// Those of the steady steps that prepare an upload, or else all the others.
Suspects LongGaps(const Case& the_case, bool of_input);

// The most that it takes to fetch a batch that is ready, before this call.
int64_t FetchNs(const Model& model, const Process& process, const Call& call);

// Says in the advice whether its place is the gap's own. Returns a sentence about the call on the
// gap's other side, if that adds anything.
std::string PlaceGap(const Model& model, const Suspects::Suspect& gap, Advice& advice);

}  // namespace wg::analysis::explain
