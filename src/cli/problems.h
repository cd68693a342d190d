#pragma once

#include "store/trace.h"

namespace wg::cli {

// Names the trace's warnings and errors on standard error, for a command whose output has no place
// for them.
void TellProblems(const store::Trace& trace);

}  // namespace wg::cli
