// A list that is only appended to, and may outgrow memory: a trace can have a step for every
// launch.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "store/spool.h"

namespace wg::model {

// Shared by many lists. Once they have used up its memory, further items go to a temporary file.
struct PageFile {
  int64_t memory_left_bytes = 0;
  std::mutex mutex;
  std::optional<store::SpoolFile> file;
};

// Any number of threads may read it once it is filled. Reading in order is quickest.
template <class Item>
class PagedVector {
 public:
  explicit PagedVector(PageFile& pages) : file_(&pages) {}

  void push_back(const Item& item) {
    if (file_->memory_left_bytes > 0) {
      file_->memory_left_bytes -= static_cast<int64_t>(sizeof(Item));
      return first_.push_back(item);
    }
    last_.push_back(item);
    if (last_.size() < kPageItems) return;
    if (!file_->file) file_->file.emplace();
    pages_.push_back(file_->file->Append(std::as_bytes(std::span(last_))));
    last_.clear();
  }

  size_t size() const { return first_.size() + pages_.size() * kPageItems + last_.size(); }
  bool empty() const { return size() == 0; }
  Item back() const { return (*this)[size() - 1]; }

  Item operator[](size_t index) const {
    if (index < first_.size()) return first_[index];
    const size_t page = (index - first_.size()) / kPageItems;
    const size_t offset = (index - first_.size()) % kPageItems;
    if (page == pages_.size()) return last_[offset];
    const std::lock_guard lock(file_->mutex);
    if (page != cached_page_) {
      cached_.resize(kPageItems);
      file_->file->Read(pages_[page], std::as_writable_bytes(std::span(cached_)));
      cached_page_ = page;
    }
    return cached_[offset];
  }

  // The index of the first item that is not `before`; those that are must all come first.
  template <class Before>
  size_t PartitionPoint(Before before) const {
    size_t low = 0;
    for (size_t high = size(); low < high;) {
      const size_t middle = low + (high - low) / 2;
      if (before((*this)[middle])) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

 private:
  static constexpr size_t kPageItems = 128;

  PageFile* file_;
  std::vector<Item> first_, last_;  // Before and after the pages.
  std::vector<store::SpoolFile::Block> pages_;
  mutable std::vector<Item> cached_;
  mutable size_t cached_page_ = SIZE_MAX;
};

}  // namespace wg::model
