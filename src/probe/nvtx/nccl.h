// NCCL wraps each of its calls in an NVTX range, whose payload has the communicator and the size.
// NCCL's own profiler interface would tell more, but it takes one plugin, and clusters have theirs.
#pragma once

#include <cstddef>

#include "probe/nvtx/payload_abi.h"
#include "probe/range_stacks.h"

namespace wg::probe::nvtx {

// For the range that the thread has just pushed or is about to pop. It ignores other domains.
void SendNcclPayload(Domain domain, const Payload* payloads, size_t count) noexcept;

}  // namespace wg::probe::nvtx
