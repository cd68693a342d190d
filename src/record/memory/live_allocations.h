#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "store/live_blocks.h"
#include "store/row_sink.h"
#include "store/text_pool.h"

namespace wg::record {

// The allocations that a later stretch of a run needs from the time before it: those of the blocks
// that are still live. Rows may come out of order, as those of different threads do.
class LiveAllocations final : public store::RowSink {
 public:
  // Takes the rows of `allocations` and `tensor_events`, and passes over all others.
  void Write(store::TableId table, const void* row, store::Revision revision) override;
  // No more rows from before that time will come.
  void Settle(int64_t time_ns);
  // Gives the live blocks, and then the rows that are not settled.
  void WriteTo(store::RowSink& sink) const;

 private:
  template <class Row>
  struct Kept {
    store::LiveBlocks<Row> live;
    std::vector<Row> unsettled;
  };

  template <class Row>
  void Take(Row row);
  template <class Row>
  static void Apply(Row row, store::LiveBlocks<Row>& live);

  std::tuple<Kept<store::AllocationRow>, Kept<store::TensorEventRow>> tables_;
  store::TextPool texts_;  // The names of calls, operators and modules, which repeat.
};

}  // namespace wg::record
