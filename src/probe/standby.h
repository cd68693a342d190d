// NVTX and OpenCL look for a profiler only once. A process that may record itself later can ask the
// probe to take its place in them now, with no recorder. The Python package does so.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "probe/session.h"

namespace wg::probe {

// Whether the probe is to accept when NVTX or OpenCL calls it.
inline bool IsWanted() {
  const char* process = std::getenv("WARPGLASS_STANDBY");
  return Session::Get() != nullptr ||
         (process != nullptr && std::strtol(process, nullptr, 10) == getpid());
}

// Whether it has.
inline std::atomic<bool> is_in_nvtx;
inline std::atomic<bool> is_in_opencl;

}  // namespace wg::probe
