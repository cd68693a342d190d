// Which earlier instructions an instruction depends on, along any path that leads to it. A sample
// shows the instruction that waits; these find what it waits for.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "symbols/cubin/sass.h"

namespace wg::symbols {

// Instructions are named by their index. Each search is bounded, so it may miss a distant one.
class Dependencies {
 public:
  // `listing` must outlive it. Without a disassembly it knows no branches.
  explicit Dependencies(const Listing& listing);

  struct Awaited {
    std::vector<uint32_t> results;   // Their results are not written yet.
    std::vector<uint32_t> operands;  // They have not read their operands yet.
  };
  // Those that may still hold a scoreboard that `waiter` waits for.
  Awaited AwaitedBy(uint32_t waiter) const;
  // On each path, the nearest before `from` that is `wanted`; or, with `all`, every one.
  std::vector<uint32_t> Before(uint32_t from, const std::function<bool(const Instruction&)>& wanted,
                               bool all = false) const;
  // The loads from global memory whose results go into the address of `load`.
  std::vector<uint32_t> AddressLoads(uint32_t load) const;

 private:
  // `visit` returns whether to go on along that path.
  void WalkBack(uint32_t from, int& budget, const std::function<bool(uint32_t)>& visit) const;

  const Listing& listing_;
  std::vector<std::vector<uint32_t>> branches_to_;
};

}  // namespace wg::symbols
