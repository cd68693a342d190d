#pragma once

#include <cstdint>

#include "base/key_map.h"
#include "store/schema.h"

namespace wg::model {

// The blocks of memory that are live as the rows of `allocations` are replayed in order. Each is
// counted in an `Owner`: a pool, a series or a track.
template <class Owner>
class LiveBlocks {
 public:
  // Calls `release(owner, bytes)` for each block that the row ends. A free may lack its size and
  // kind. An allocation at a live address means that a free was missed.
  template <class Release>
  void End(const store::AllocationRow& row, Release release) {
    // One cuMemUnmap may end several mappings that lie side by side.
    int64_t left_bytes = row.operation == "free" && row.memory == "mapped" ? row.bytes : 0;
    for (int64_t address = row.address;;) {
      const auto found = blocks_.find({row.process, address});
      if (found == blocks_.end()) return;
      const Block block = found->second;
      blocks_.erase(found);
      release(block.owner, block.bytes);
      if (left_bytes <= block.bytes || __builtin_add_overflow(address, block.bytes, &address))
        return;
      left_bytes -= block.bytes;
    }
  }

  void Begin(const store::AllocationRow& row, Owner owner, int64_t bytes) {
    if (row.address != store::kNull) blocks_[{row.process, row.address}] = {owner, bytes};
  }

 private:
  struct Block {
    Owner owner;
    int64_t bytes;
  };

  KeyMap<2, Block> blocks_;  // By process and address.
};

}  // namespace wg::model
