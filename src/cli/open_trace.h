#pragma once

#include <string>
#include <vector>

#include "session/snapshot.h"

namespace wg::cli {

// Opens what the user named as one trace. One .wg file opens in place. Anything else (other tools'
// traces, several files, folders, pipes) is imported into a nameless temporary file, and progress
// goes to standard error if that is a terminal. A file that standard output goes to counts as an
// output.
session::Snapshot::Pointer OpenTraces(const std::vector<std::string>& paths,
                                      import::OpenOptions options = {});

}  // namespace wg::cli
