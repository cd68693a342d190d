#pragma once

#include "analysis/filter.h"
#include "cli/arguments.h"

namespace wg::cli {

// Declares --from, --to, --process, --pid, --rank, --device, --stream, --kernel and --range.
// Those after --rank are left out if `kinds` is no more than time and process.
void DeclareFilter(Arguments& arguments, analysis::Filter& filter,
                   analysis::FilterKinds kinds = analysis::kByAnything);

// After parsing. Throws a UsageError for a window that holds no time.
void CheckFilter(const analysis::Filter& filter);

}  // namespace wg::cli
