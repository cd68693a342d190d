#pragma once

#include "cli/arguments.h"
#include "model/filter.h"

namespace wg::cli {

// Declares --from and --to, and the options such as --kernel that are of these `kinds`.
void DeclareFilter(Arguments& arguments, model::Filter& filter,
                   model::FilterKinds kinds = model::kByAnything);

// After parsing. Throws a UsageError for a window that holds no time.
void CheckFilter(const model::Filter& filter);

}  // namespace wg::cli
