#pragma once

#include "probe/cuda/call_tracer.h"

namespace wg::probe::cuda {

// The number that CUPTI's records give a stream, or 0. It asks the driver, since asking CUPTI would
// attach it.
inline uint32_t StreamNumberOf(void* stream) {
  unsigned long long id = 0;
  CallTracer::Unrecorded([&] { CallDriver("cuStreamGetId", static_cast<CUstream>(stream), &id); });
  return static_cast<uint32_t>(id);
}

}  // namespace wg::probe::cuda
