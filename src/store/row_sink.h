#pragma once

#include <cstdint>

#include "store/schema.h"

namespace wg::store {

// A file is never rewritten, so a row that may still change is written as open, under a key. A
// later row with that key amends it, and readers see only the last.
struct Revision {
  uint64_t key = 0;  // 0 for a row that is written once.
  bool open = false;
};

// Takes rows. Their texts need to live only for the call.
class RowSink {
 public:
  virtual ~RowSink() = default;

  template <class Row>
  void Add(const Row& row) {
    Write(Row::kTable, &row, {});
  }

  // Writes `row` as it stands so far. `key` starts as 0 and is set by the first call.
  template <class Row>
  void AddOpen(const Row& row, uint64_t& key) {
    if (key == 0) key = ++last_key_;
    Write(Row::kTable, &row, {key, true});
  }

  // The last word on a row. With a key of 0 it was never open, and this is Add.
  template <class Row>
  void AddFinal(const Row& row, uint64_t key) {
    Write(Row::kTable, &row, {key, false});
  }

  // `row` points to the row struct of `table`.
  virtual void Write(TableId table, const void* row, Revision revision) = 0;

 private:
  uint64_t last_key_ = 0;
};

}  // namespace wg::store
