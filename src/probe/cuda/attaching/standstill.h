#pragma once

#include <cstdint>
#include <functional>

#include "probe/cuda/call_tracer.h"

namespace wg::probe::cuda {

// Waits for the work that the GPU has now. False if the deadline came first.
using AwaitGpu = std::function<bool(int64_t deadline_ns)>;

// Runs `body` while the GPU is idle and every other thread waits outside CUDA. Returns false, with
// no harm done, if the program does not come to that. Its GPU may have `longest_queue_ns` of work.
bool InStandstill(CallTracer& calls, const AwaitGpu& await_gpu, int64_t longest_queue_ns,
                  const std::function<void()>& body);

}  // namespace wg::probe::cuda
