// Pieces of the sentences in an explanation.
#pragma once

#include <string>
#include <string_view>

#include "analysis/model_names.h"
#include "model/job/model.h"

namespace wg::analysis::explain {

// A kernel's name without its return type, namespaces, template arguments and parameters.
std::string BriefName(std::string_view name);
// "45%", "2.5%" or "under 0.1%"
std::string Percent(double share);
// "blocking copies"
std::string_view InWords(Cause cause);

}  // namespace wg::analysis::explain
