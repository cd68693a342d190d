// Filling and sorting vectors of millions of events.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "model/selection.h"
#include "os/huge_pages.h"

namespace wg::model {

// Reserves a process's even share of some chunks' rows, which saves copying a vector as it grows.
class Reserver {
 public:
  Reserver(const store::Trace& trace, std::span<const store::Chunk* const> chunks)
      : processes_(std::max<uint64_t>(trace.RowCount(store::TableId::processes), 1)) {
    // Of a large trace's chunks, a model may keep only a few rows each.
    constexpr size_t kMostRows = 12'000'000;
    for (const store::Chunk* chunk : chunks) share_ += chunk->rows;
    share_ = std::min(share_, kMostRows) / processes_;
    share_ += share_ / 32;
  }

  // Only as many vectors as there are processes get a share.
  template <class Item>
  void Reserve(std::vector<Item>& items, size_t vectors_so_far) const {
    constexpr size_t kLargeBytes = 4 << 20;
    if (vectors_so_far > processes_) return;
    items.reserve(share_);
    if (share_ * sizeof(Item) >= kLargeBytes)
      os::PreferHugePages(items.data(), share_ * sizeof(Item));
  }

 private:
  size_t processes_;
  size_t share_ = 0;
};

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
