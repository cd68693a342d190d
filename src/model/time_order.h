// Rows are stored in no promised order, but each chunk knows its earliest time. So they can be read
// in order while holding only the chunks that overlap the present moment.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "model/selection.h"

namespace wg::model {

// An Item has an `int64_t time_ns`: one of its row's times, or kNever. Ties keep the file's order.
template <class Item>
class TimeOrder {
 public:
  using Load = std::function<void(store::ChunkReader&, const store::Chunk&, std::vector<Item>&)>;

  TimeOrder(const store::Trace& trace, std::vector<const store::Chunk*> chunks, Load load)
      : reader_(trace), chunks_(std::move(chunks)), load_(std::move(load)) {
    std::ranges::stable_sort(chunks_, {}, &store::Chunk::min_ns);
  }

  // The earliest item left, or nullptr. It lasts until Pop.
  const Item* Peek() {
    while (loaded_ < chunks_.size() &&
           (runs_.empty() || chunks_[loaded_]->min_ns <= runs_.front().item().time_ns)) {
      LoadRun(*chunks_[loaded_++]);
    }
    return runs_.empty() ? nullptr : &runs_.front().item();
  }

  // Only after Peek gave an item.
  void Pop() {
    if (runs_.size() > 1) std::ranges::pop_heap(runs_, kLater);
    if (++runs_.back().next == runs_.back().items.size()) {
      spare_ = std::move(runs_.back().items);
      runs_.pop_back();
    } else if (runs_.size() > 1) {
      std::ranges::push_heap(runs_, kLater);
    }
  }

  template <class Visit>
  void ForEach(Visit&& visit) {
    for (; const Item* item = Peek(); Pop()) visit(*item);
  }

 private:
  struct Run {
    std::vector<Item> items;
    uint64_t offset;
    size_t next = 0;
    const Item& item() const { return items[next]; }
  };

  static constexpr auto kLater = [](const Run& left, const Run& right) {
    return std::tie(left.item().time_ns, left.offset) >
           std::tie(right.item().time_ns, right.offset);
  };

  void LoadRun(const store::Chunk& chunk) {
    // Reusing a buffer saves its page faults, but a small chunk must not keep a large one alive.
    std::vector<Item> items = std::exchange(spare_, {});
    items.clear();
    items.reserve(chunk.rows);
    load_(reader_, chunk, items);
    if (items.empty()) return;
    if (items.size() < items.capacity() / 4) items.shrink_to_fit();
    if (!std::ranges::is_sorted(items, {}, &Item::time_ns)) {
      std::ranges::stable_sort(items, {}, &Item::time_ns);
    }
    runs_.push_back({std::move(items), chunk.offset});
    std::ranges::push_heap(runs_, kLater);
  }

  store::ChunkReader reader_;
  std::vector<const store::Chunk*> chunks_;
  size_t loaded_ = 0;
  Load load_;
  std::vector<Run> runs_;  // A heap with the earliest in front.
  std::vector<Item> spare_;
};

template <class Row>
struct Timed {
  int64_t time_ns;
  Row row;
};

// The selected rows of a table in the order of `time_of(row)`; those for which that is null last.
template <class Row, class TimeOf>
TimeOrder<Timed<Row>> RowsInOrder(const Selection& selection, store::ColumnSet columns,
                                  TimeOf time_of) {
  return {selection.trace(), selection.Chunks(Row::kTable),
          [=](store::ChunkReader& reader, const store::Chunk& chunk, auto& items) {
            selection.ScanChunk<Row>(reader, chunk, columns, [&](const Row& row) {
              items.push_back({OrElse(std::invoke(time_of, row), kNever), row});
            });
          }};
}

}  // namespace wg::model
