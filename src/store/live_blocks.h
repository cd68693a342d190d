#pragma once

#include <cstdint>

#include "base/key_map.h"
#include "store/schema.h"

namespace wg::store {

// The blocks of memory that are live as the rows of `allocations`, or those of `tensor_events`, are
// replayed in order. This is the one place that pairs a free with its allocation. Each block has an
// `Owner`: what it is counted in, or what is known of it.
template <class Owner>
class LiveBlocks {
 public:
  // Calls `release(owner, bytes)` for each block that the row ends. A free may lack its size and
  // kind. An allocation at a live address means that a free was missed.
  template <class Row, class Release>
  void End(const Row& row, Release release) {
    // One cuMemUnmap may end several mappings that lie side by side.
    int64_t left_bytes = 0;
    if constexpr (requires { row.memory; }) {
      if (row.operation == "free" && row.memory == "mapped") left_bytes = row.bytes;
    }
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

  template <class Row>
  void Begin(const Row& row, Owner owner, int64_t bytes) {
    if (row.address != kNull) blocks_[{row.process, row.address}] = {owner, bytes};
  }

  // Of the block at the row's address, or nullptr. It lasts until the next Begin or End.
  template <class Row>
  Owner* Find(const Row& row) {
    const auto found = blocks_.find({row.process, row.address});
    return found == blocks_.end() ? nullptr : &found.value().owner;
  }

  // Calls `visit(owner)`, in no order.
  template <class Visit>
  void ForEach(Visit visit) const {
    for (const auto& [key, block] : blocks_) visit(block.owner);
  }

 private:
  struct Block {
    Owner owner;
    int64_t bytes;
  };

  KeyMap<2, Block> blocks_;  // By process and address.
};

}  // namespace wg::store
