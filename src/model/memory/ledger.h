// The memory of every GPU, as a trace's events are replayed. docs/memory.md defines the parts.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <queue>
#include <vector>

#include "model/memory/memory_events.h"
#include "model/memory/tensor_kinds.h"
#include "model/memory/unrecorded_memory.h"
#include "store/live_blocks.h"

namespace wg::model {

// A tensor, an allocation of CUDA's that holds none, or the free part of a graph's segment.
struct LiveBlock {
  int64_t device;
  int64_t bytes;  // As requested, if that is known.
  uint32_t site;
  Holder holder;
};

class Ledger {
 public:
  // A process's context is taken to have `context_bytes` until NVML tells.
  Ledger(BlockSites& sites, const TensorKinds& kinds, int64_t context_bytes)
      : sites_(sites), kinds_(kinds), context_bytes_(context_bytes) {}

  // Calls `on_change(device)` for each device whose balance may have changed.
  void Apply(const MemoryEvent& event, const std::function<void(int64_t)>& on_change);
  // Call it before each event, since NVML's samples count with a delay. It calls
  // `on_change(device, time_ns)`.
  void Advance(int64_t time_ns, const std::function<void(int64_t, int64_t)>& on_change);

  Balance BalanceOf(int64_t device) const;
  // Also gives the tensors from before the recording, as one block for each process.
  void ForEachBlock(const std::function<void(const LiveBlock&)>& visit) const;

 private:
  // One process's memory on one device.
  struct Account {
    Balance held;                // The parts that live blocks make.
    int64_t block_bytes = 0;     // Of the live tensors, rounded up as the allocator does.
    int64_t reserved_bytes = 0;  // PyTorch's.
    int64_t pool_bytes = 0;      // What CUDA's own pools hold,
    int64_t pooled_bytes = 0;    // and the live blocks from them.
    bool has_tensors = false;
    bool has_ended = false;
  };
  // An allocation of CUDA's. PyTorch calls one that it divides into tensors a segment.
  struct Region {
    int64_t free_bytes() const {
      return block.bytes - std::clamp<int64_t>(used_bytes, 0, block.bytes);
    }

    Account* account;
    LiveBlock block;
    bool is_segment = false;
    bool is_pooled = false;
    bool of_graphs = false;
    int64_t used_bytes = 0;
  };
  using Regions = std::map<Key<2>, Region>;  // By process and address.
  struct Tensor {
    Account* account;
    LiveBlock block;
    Traits traits;
    Key<2> address;
  };
  struct Device {
    std::map<int64_t, Account> accounts;  // By process.
    UnrecordedMemory unrecorded;
  };

  // These return the device whose balance may have changed, or null.
  int64_t On(const store::AllocationRow& row);
  int64_t On(const store::TensorEventRow& row);
  int64_t On(const store::FailureRow& row);
  int64_t On(const store::SampleRow& row);

  Account& AccountOf(int64_t device, int64_t process);
  static void Count(const Region& region, int64_t sign);
  static void Count(const Tensor& tensor, int64_t block_bytes, int64_t sign);
  // Marks a block as used or free in the regions that it lies in. Returns whether one is a graph's.
  bool Occupy(Key<2> address, int64_t bytes, int64_t sign, bool captured);
  static void TakeTotals(Account& account, int64_t allocated_bytes, int64_t reserved_bytes);

  BlockSites& sites_;
  const TensorKinds& kinds_;
  const int64_t context_bytes_;
  size_t next_allocation_ = 0;
  std::map<int64_t, Device> devices_;
  // When a sample may count, and its device.
  using Due = std::pair<int64_t, int64_t>;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  Regions regions_;
  store::LiveBlocks<Regions::iterator> live_regions_;
  store::LiveBlocks<Tensor> live_tensors_;
};

}  // namespace wg::model
