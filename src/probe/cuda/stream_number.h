#pragma once

#include "probe/cuda/call_tracer.h"

namespace wg::probe::cuda {

// The number that CUPTI will give a stream once it is attached, or 0. Asking it would attach it.
inline uint32_t DriversStreamNumber(void* stream) {
  unsigned long long id = 0;
  CallTracer::Unrecorded([&] { CallDriver("cuStreamGetId", static_cast<CUstream>(stream), &id); });
  return static_cast<uint32_t>(id);
}

}  // namespace wg::probe::cuda
