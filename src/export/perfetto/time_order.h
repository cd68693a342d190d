// Puts rows in order of time while holding only the chunks that overlap in time.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <utility>
#include <vector>

#include "store/trace.h"

namespace wg::exports::perfetto {

// Calls `load(chunk, add)` for each chunk of the tables, earliest first, and `take(Item&)` for each
// item given to `add`, in the order of their operator<. That must lead with their `time_ns`, which
// is one of the chunk's times. So every chunk with any time at or before an item's is loaded
// before the item is taken.
template <class Item, class Load, class Take>
void InTimeOrder(const store::Trace& trace, std::initializer_list<store::TableId> tables, Load load,
                 Take take) {
  std::vector<const store::Chunk*> chunks;
  for (const store::TableId table : tables) {
    for (const store::Chunk& chunk : trace.chunks(table)) chunks.push_back(&chunk);
  }
  std::ranges::stable_sort(chunks, {}, &store::Chunk::min_ns);

  std::vector<Item> heap;
  const auto later = [](const Item& left, const Item& right) { return right < left; };
  const auto take_before = [&](int64_t time_ns) {
    while (!heap.empty() && heap.front().time_ns < time_ns) {
      std::ranges::pop_heap(heap, later);
      take(heap.back());
      heap.pop_back();
    }
  };
  for (const store::Chunk* chunk : chunks) {
    take_before(chunk->min_ns);
    load(*chunk, [&](Item item) {
      heap.push_back(std::move(item));
      std::ranges::push_heap(heap, later);
    });
  }
  take_before(std::numeric_limits<int64_t>::max());
}

}  // namespace wg::exports::perfetto
