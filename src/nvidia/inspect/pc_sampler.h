// CUPTI's PC sampling of one context: at fixed intervals, each multiprocessor notes where one of
// its warps is and why. The context must be current in every call, and calls must not overlap.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "nvidia/counters/api.h"

namespace wg::nvidia {

// A count at one instruction. Its texts last for the call.
struct CodeCount {
  uint32_t cubin;
  const char* symbol;
  uint32_t offset;
  const std::string& name;  // The stall reason or the metric.
  uint64_t value;
};
using TakeCount = std::function<void(const CodeCount&)>;

// Its functions throw a CounterError.
class PcSampler {
 public:
  struct Losses {
    uint64_t samples = 0;
    bool overflow = false;
  };

  // Samples at once, unless `on_request`.
  PcSampler(const CounterApi& api, void* context, uint32_t interval_log2, bool on_request);
  PcSampler(const PcSampler&) = delete;
  PcSampler& operator=(const PcSampler&) = delete;

  void Start() const { api_.Call(abi::PCSamplingStart{.context = context_}); }
  void Stop() const { api_.Call(abi::PCSamplingStop{.context = context_}); }
  // Passes on what CUPTI has decoded so far. It waits for no kernel.
  void Drain(const TakeCount& take);
  // Passes on the rest, and turns sampling off.
  void Finish(const TakeCount& take);
  Losses TakeLosses() { return std::exchange(losses_, {}); }

 private:
  struct Buffer {
    void Allocate(size_t capacity, size_t reasons);

    abi::PcData data;
    std::vector<abi::PcRecord> records;
    std::vector<abi::PcStall> stalls;
  };

  std::vector<uint32_t> ListReasons();
  void Read(abi::PcData& data, const TakeCount& take);

  const CounterApi& api_;
  void* context_;
  std::map<uint32_t, std::string> reasons_;
  Buffer cuptis_;  // CUPTI's threads write to it until sampling is off.
  Buffer ours_;
  Losses losses_;
};

}  // namespace wg::nvidia
