// Reads one table of several traces in turns, so that the rows come roughly in order of time.
// Written one trace after another, each chunk of a many-rank job would span most of the run, and
// reading a short stretch would decode them all.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <span>

#include "store/scan.h"

namespace wg::import {

template <class Row>
class TableCursor {
 public:
  TableCursor(const store::Trace& source, size_t number, int64_t shift_ns)
      : trace(number), reader_(source), chunks_(source.chunks(Row::kTable)), shift_ns_(shift_ns) {
    LoadNext();
  }

  bool done() const { return row_ == reader_.size() && chunks_.empty(); }
  // Of the next row, if a chunk's rows are spread evenly.
  double time_ns() const { return first_ns_ + step_ns_ * static_cast<double>(row_); }

  template <class Visit>
  void Read(size_t rows, Visit& visit) {
    Row row;
    for (const size_t end = std::min(row_ + rows, reader_.size()); row_ < end; ++row_) {
      reader_.Fill(row_, &row);
      visit(trace, row);
    }
    if (row_ == reader_.size()) LoadNext();
  }

  const size_t trace;

 private:
  void LoadNext() {
    if (chunks_.empty()) return;
    const store::Chunk& chunk = chunks_.front();
    chunks_ = chunks_.subspan(1);
    reader_.Load(chunk, store::kAllColumns);
    row_ = 0;
    first_ns_ = static_cast<double>(chunk.min_ns) + static_cast<double>(shift_ns_);
    step_ns_ = (static_cast<double>(chunk.max_ns) - static_cast<double>(chunk.min_ns)) /
               static_cast<double>(reader_.size() + 1);
  }

  store::ChunkReader reader_;
  std::span<const store::Chunk> chunks_;  // Those still to come.
  int64_t shift_ns_;
  size_t row_ = 0;
  double first_ns_ = 0, step_ns_ = 0;
};

// Calls `visit(trace, row)` for the traces in `order`, of which `together` are open at a time.
// Each trace's rows keep their own order.
template <class Row, class Visit>
void ReadInTurns(std::span<const store::Trace> traces, std::span<const size_t> order,
                 std::span<const int64_t> shifts_ns, size_t together, Visit visit) {
  constexpr size_t kRowsInTurn = 128;
  for (size_t first = 0; first < order.size(); first += together) {
    std::deque<TableCursor<Row>> cursors;
    for (const size_t trace : order.subspan(first, std::min(together, order.size() - first)))
      cursors.emplace_back(traces[trace], trace, shifts_ns[trace]);
    while (true) {
      TableCursor<Row>& next = *std::ranges::min_element(
          cursors, {}, [](const auto& each) { return std::pair(each.done(), each.time_ns()); });
      if (next.done()) break;
      next.Read(kRowsInTurn, visit);
    }
  }
}

}  // namespace wg::import
