// CUPTI's SASS metrics: exact counts for each instruction, from patched kernels. They are right
// only while a PcSampler lives in the same context, and only in a process that traces no kernels.
// That sampler must be configured, and must not be running.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "nvidia/inspect/pc_sampler.h"

namespace wg::nvidia {

// Its functions throw a CounterError. The context must be current, and have no work in flight.
class SassCounter {
 public:
  // Once for a device: CUPTI cannot be configured again. Metrics that its chip lacks are left out.
  SassCounter(const CounterApi& api, uint32_t device, std::span<const char* const> metrics);

  // Kernels that are launched between these two are patched.
  void Enable(void* context) const;
  void Disable(void* context) const;
  void Flush(void* context, const TakeCount& take) const;

 private:
  const CounterApi& api_;
  std::map<uint64_t, std::string> metrics_;  // By CUPTI's id.
};

}  // namespace wg::nvidia
