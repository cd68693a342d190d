#pragma once

#include "analysis/filter.h"
#include "cli/arguments.h"

namespace wg::cli {

// Declares --from, --to, --process, --pid, --rank, --device, --stream, --kernel and --range.
void DeclareFilter(Arguments& arguments, analysis::Filter& filter);

// After parsing. Throws a UsageError for a window that holds no time.
void CheckFilter(const analysis::Filter& filter);

}  // namespace wg::cli
