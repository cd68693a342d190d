#pragma once

#include <string>

#include "record/inspect/pass.h"

namespace wg::record {

// Writes one trace: all of the first pass's own, and what the passes found in the chosen kernels.
// One of the two may be null. `folder` has the cubins.
void JoinInspection(const InspectRequest& request, const std::string& folder,
                    const PassResult* sampled, const PassResult* counted, InspectionNotes& notes,
                    store::RowSink& sink);

}  // namespace wg::record
