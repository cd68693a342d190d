#pragma once

#include <string>
#include <vector>

#include "store/trace.h"

namespace wg::cli {

// Opens what the user named as one trace. One .wg file opens in place. Anything else (other tools'
// traces, several files, folders, pipes) is imported into a nameless temporary file, with progress
// on standard error if that is a terminal.
store::Trace OpenTraces(const std::vector<std::string>& paths);

}  // namespace wg::cli
