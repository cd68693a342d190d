// Sets aside more records than fit in memory, and gives them back in order. Records are kept as
// their bytes, so whatever they point to must outlive the spool. A small spool never touches disk.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "os/file.h"
#include "store/compression.h"

namespace wg::store {

// Compressed blocks in a temporary file.
class SpoolFile {
 public:
  struct Block {
    uint64_t offset;
    uint32_t packed_bytes;
    uint32_t bytes;
  };

  Block Append(std::span<const std::byte> bytes);
  void Read(const Block& block, std::span<std::byte> into);

 private:
  static constexpr int kFastLevel = -5;

  os::File file_ = os::File::CreateTemporary("a temporary file (TMPDIR sets its folder)");
  uint64_t size_ = 0;
  Packer packer_{kFastLevel};
  Unpacker unpacker_;
  std::string packed_;
};

struct AsAdded {
  std::tuple<> operator()(const auto& /*record*/) const { return {}; }
};

// `KeyOf` gives a record's sort key. Equal keys stay in the order in which they were added.
template <class Record, class KeyOf = AsAdded>
class Spool {
  static_assert(std::is_trivially_copyable_v<Record>);
  using Run = std::vector<SpoolFile::Block>;

 public:
  explicit Spool(size_t memory_bytes = 8 << 20) : capacity_(memory_bytes / sizeof(Record) + 1) {}

  void Add(const Record& record) {
    if (held_.size() == capacity_) Spill();
    held_.push_back(record);
  }
  bool empty() const { return held_.empty(); }

  // Nothing may be added while a reader exists. There may be several.
  class Reader {
   public:
    explicit Reader(Spool& spool) : spool_(spool), cursors_(spool.runs_.size() + 1) {
      spool.SortHeld();
      cursors_.back().rest = spool.held_;
      for (size_t run = 0; run < cursors_.size(); ++run) Enter(run);
    }

    // The next record, until Pop; null at the end.
    const Record* Peek() const {
      return heap_.empty() ? nullptr : cursors_[heap_.front()].rest.data();
    }
    void Pop() {
      std::ranges::pop_heap(heap_, Later{this});
      const size_t run = heap_.back();
      heap_.pop_back();
      cursors_[run].rest = cursors_[run].rest.subspan(1);
      Enter(run);
    }

   private:
    struct Cursor {
      std::vector<Record> block;
      std::span<const Record> rest;
      size_t next_block = 0;
    };
    struct Later {
      const Reader* reader;
      bool operator()(size_t left, size_t right) const {
        const auto order =
            KeyOf()(reader->cursors_[left].rest[0]) <=> KeyOf()(reader->cursors_[right].rest[0]);
        return order > 0 || (order == 0 && left > right);
      }
    };

    void Enter(size_t run) {
      Cursor& cursor = cursors_[run];
      if (cursor.rest.empty()) {
        if (run == spool_.runs_.size() || cursor.next_block == spool_.runs_[run].size()) return;
        const SpoolFile::Block& block = spool_.runs_[run][cursor.next_block++];
        cursor.block.resize(block.bytes / sizeof(Record));
        spool_.file_->Read(block, std::as_writable_bytes(std::span(cursor.block)));
        cursor.rest = cursor.block;
      }
      heap_.push_back(run);
      std::ranges::push_heap(heap_, Later{this});
    }

    Spool& spool_;
    std::vector<Cursor> cursors_;  // One for each run, and the last for the records in memory.
    std::vector<size_t> heap_;
  };

  template <class Visit>
  void ForEach(Visit&& visit) {
    for (Reader reader(*this); reader.Peek() != nullptr; reader.Pop()) visit(*reader.Peek());
  }

 private:
  static constexpr size_t kBlockRecords = (64 << 10) / sizeof(Record) + 1;

  // Through pointers, because records are large.
  void SortHeld() {
    if (std::ranges::is_sorted(held_, {}, KeyOf())) return;
    std::vector<const Record*> order;
    order.reserve(held_.size());
    for (const Record& record : held_) order.push_back(&record);
    std::ranges::sort(order, [](const Record* left, const Record* right) {
      const auto by_key = KeyOf()(*left) <=> KeyOf()(*right);
      return by_key < 0 || (by_key == 0 && left < right);
    });
    std::vector<Record> sorted;
    sorted.reserve(held_.capacity());
    for (const Record* record : order) sorted.push_back(*record);
    held_ = std::move(sorted);
  }

  void Spill() {
    SortHeld();
    if (!file_) file_.emplace();
    // Traces are mostly in order already, and then there is nothing to merge.
    if (runs_.empty() || KeyOf()(held_.front()) < KeyOf()(last_spilled_)) runs_.emplace_back();
    for (size_t at = 0; at < held_.size(); at += kBlockRecords) {
      const auto block = std::span(held_).subspan(at, std::min(kBlockRecords, held_.size() - at));
      runs_.back().push_back(file_->Append(std::as_bytes(block)));
    }
    last_spilled_ = held_.back();
    held_.clear();
  }

  size_t capacity_;
  std::vector<Record> held_;
  Record last_spilled_{};
  std::optional<SpoolFile> file_;
  std::vector<Run> runs_;
};

}  // namespace wg::store
