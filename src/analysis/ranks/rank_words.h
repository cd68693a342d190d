// What the verdict says of a job's ranks.
#pragma once

#include <string>

#include "analysis/explain/findings.h"

namespace wg::analysis::explain {

// Of the steady time.
double ExposedShare(const Findings& findings, int64_t time_ns);

// "a rank only communicated for 40% of the time: ..."
std::string CommunicationInWords(const Findings& findings);
bool IsMostlyBubbles(const Findings& findings);

// Sentences for any verdict. Empty, or begins with a space.
std::string RanksInWords(const Findings& findings, std::string_view bound);

}  // namespace wg::analysis::explain
