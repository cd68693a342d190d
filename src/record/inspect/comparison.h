#pragma once

#include <string>
#include <vector>

#include "record/inspect/pass.h"

namespace wg::record {

// Warns where the run that counted did not do what the sampled one did with those kernels.
void CompareRuns(const PassResult& sampled, const PassResult& counted,
                 const std::vector<std::string>& symbols, InspectionNotes& notes);

}  // namespace wg::record
