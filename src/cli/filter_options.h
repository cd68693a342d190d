#pragma once

#include "cli/arguments.h"
#include "model/filter.h"

namespace wg::cli {

// Declares --from, --to, --process, --pid, --rank, --device, --stream, --kernel and --range.
// Those after --rank are left out if `kinds` is no more than time and process.
void DeclareFilter(Arguments& arguments, model::Filter& filter,
                   model::FilterKinds kinds = model::kByAnything);

// After parsing. Throws a UsageError for a window that holds no time.
void CheckFilter(const model::Filter& filter);

}  // namespace wg::cli
