// A sample shows the instruction that waits. This finds the one that it waits for.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "symbols/cubin/dependencies.h"

namespace wg::record {

// What was counted at an instruction, where anything was.
struct Activity {
  uint64_t executions = 0;
  uint64_t sectors = 0;
  uint64_t wavefronts = 0;
};

struct Charge {
  std::optional<uint32_t> cause;  // Nothing if it is the waiter's own, or not known.
  uint64_t samples;
};

class Charger {
 public:
  // Both must outlive it. `activity` is by instruction, or empty if nothing was counted.
  Charger(const symbols::Listing& listing, std::span<const Activity> activity);

  // The parts add up to `samples`. Several causes share them by the work that each asked for.
  std::vector<Charge> Split(uint32_t waiter, std::string_view reason, uint64_t samples) const;
  // The load that most often gives `load` its address.
  std::optional<uint32_t> AddressLoad(uint32_t load) const;

 private:
  std::vector<uint32_t> Suspects(uint32_t waiter, std::string_view reason) const;
  bool IsFar(uint32_t index) const;
  uint64_t Executions(uint32_t index) const;

  const symbols::Listing& listing_;
  std::span<const Activity> activity_;
  symbols::Dependencies dependencies_;
  std::vector<uint32_t> queue_fillers_;  // The accesses to shared memory, if they are most of it.
};

}  // namespace wg::record
