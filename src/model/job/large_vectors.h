// Filling and sorting vectors of millions of events.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "model/selection.h"
#include "os/huge_pages.h"

namespace wg::model {

inline size_t RowsIn(std::span<const store::Chunk* const> chunks) {
  size_t rows = 0;
  for (const store::Chunk* chunk : chunks) rows += chunk->rows;
  return rows;
}

// Reserved memory costs nothing until it is written. One process or thread usually has nearly all
// events, so the first few each reserve enough for all of them.
template <class Item>
void ReserveForAll(std::vector<Item>& items, size_t all_rows, size_t owners_so_far) {
  constexpr size_t kFew = 4;
  if (owners_so_far > kFew || !items.empty()) return;
  items.reserve(all_rows);
  os::PreferHugePages(items.data(), items.capacity() * sizeof(Item));
}

// Takes linear time if all but a few items are in order, as a trace's rows mostly are.
template <class Item, class Less>
void SortNearlySorted(std::vector<Item>& items, Less less) {
  auto kept = std::ranges::is_sorted_until(items, less);
  if (kept == items.end()) return;
  std::vector<Item> strays;
  for (auto item = kept; item != items.end(); ++item) {
    if (less(*item, kept[-1])) {
      strays.push_back(*item);
    } else {
      *kept++ = *item;
    }
  }
  std::ranges::stable_sort(strays, less);
  for (auto out = items.end(); !strays.empty();) {
    if (kept != items.begin() && less(strays.back(), kept[-1])) {
      *--out = *--kept;
    } else {
      *--out = strays.back();
      strays.pop_back();
    }
  }
}

}  // namespace wg::model
