// A session that begins while the program runs: its own recording, or that of `trace --pid`.
#pragma once

#include <functional>

#include "probe/session.h"

namespace wg::probe::sdk {

// Makes this the process's one late recording, until ReleaseProcess. False if it is being recorded.
bool ClaimProcess();
void ReleaseProcess();

// Attaches to the runtimes that are in use, and turns capture on. `connect` begins the session, or
// returns null. It is called once CUPTI has waited for the GPU, for up to `longest_wait_ns`.
Session* BeginLateSession(const std::function<Session*()>& connect, int64_t longest_wait_ns,
                          bool nvtx_in_use);

// OpenCL looks for a profiler only once.
bool IsTooLateForOpenCl();

}  // namespace wg::probe::sdk
