#pragma once

#include <vector>

#include "os/process_info.h"

namespace wg::record {

// The processes that `trace --pid` records: those of `root` and all below it that have started
// CUDA, or that have loaded the probe, as `import warpglass` does.
std::vector<pid_t> GpuProcessesOf(pid_t root);

}  // namespace wg::record
