// The contexts of a program that starts or stops recording while it runs.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <vector>

namespace wg::probe::cuda {

// Each device's primary context if it is active, and the calling thread's. The driver does not list
// any others.
std::vector<CUcontext> FindContexts(int device_count);

// Waits for the work that they have now. False if the deadline came first. It breaks any stream
// capture that is going on.
bool SynchronizeContexts(const std::vector<CUcontext>& contexts, int64_t deadline_ns);

}  // namespace wg::probe::cuda
