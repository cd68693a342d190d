// What each tensor is. That shows only later in its life: a gradient is one once a parameter takes
// it, and an optimizer's state is what outlasts the step that made it. So this takes a pass of its
// own, before any ledger.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "model/memory/balance.h"
#include "model/memory/block_sites.h"

namespace wg::model {

struct TensorKind {
  uint32_t site = 0;
  Holder holder = Holder::kOtherTensors;
  Traits traits = 0;
};

struct OptimizerSteps {
  int64_t device = kNull;
  std::vector<int64_t> start_ns;  // Of those that allocate or free.
};

struct TensorKinds {
  std::map<int64_t, OptimizerSteps> optimizer_steps;  // By process.
  std::vector<TensorKind> of_allocations;             // In the order of ForEachMemoryEvent.
  std::set<int64_t> processes;                        // That have tensors.
  std::map<int64_t, int64_t> last_change_ns;          // By process: its last allocation or free.
  int64_t first_change_ns = kNever;
  int64_t layers = 0;  // How many repeated layers keep tensors for the backward pass.
};

TensorKinds FindTensorKinds(const store::Trace& trace, BlockSites& sites);

}  // namespace wg::model
