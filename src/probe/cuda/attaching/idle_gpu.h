// As CUPTI starts, it stops all launches and waits for the GPU, with no limit. If that work waits
// for a later launch, as a receive may for a send, the program hangs for good. So the probe brings
// the GPU to rest first, in a way that it can give up.
#pragma once

#include <cstdint>
#include <functional>

#include "os/clock.h"

namespace wg::probe::cuda {

// How long a job may be held back for that, unless it asked to be recorded itself.
inline constexpr int64_t kLongestHoldNs = 5 * os::kSecondNs;

// Runs `start` once the GPU is idle, with other threads' launches held back. False if it did not
// become so within `longest_ns`.
//
// Asking whether it is idle would break a graph's capture, and nothing says whether one is open. So
// if the program has made a graph unseen, `start` runs at once.
bool WithIdleGpu(int64_t longest_ns, const std::function<void()>& start);

inline constexpr const char* kNeverIdle =
    "attaching CUPTI needs a moment in which the GPU is idle, and none came. The job's kernels are "
    "very long, or wait for later launches. Trace it from its start.";

// The graphs that have been made so far are not being captured.
void NoteThatNoCaptureIsOpen();

}  // namespace wg::probe::cuda
