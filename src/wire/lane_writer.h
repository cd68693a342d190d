#pragma once

#include <semaphore.h>

#include <cstring>
#include <new>
#include <string_view>

#include "os/cpu/cpu.h"
#include "wire/records.h"
#include "wire/ring.h"

namespace wg::wire {

// Hands out a ring's chunks to the lanes of one process. When none is free it waits for the
// recorder, but only from a budget of one second plus 5% of the time since: a slow recorder costs
// the program that much and no more, and a dead one costs it nothing further.
class ChunkSource {
 public:
  explicit ChunkSource(Ring ring);

  // Null if the caller has to drop its record.
  Chunk* Take();
  // Leaves the chunk to the recorder, with this last value of `committed`.
  void Give(Chunk& chunk, uint32_t committed);
  RingHeader& header() const { return *ring_.header; }

  void OnLaneOpened() { ++open_lanes_; }
  void OnLaneClosed() { --open_lanes_; }

 private:
  Chunk* TryTake();
  void ShowHandover();

  Ring ring_;
  int64_t start_ns_;
  std::atomic<size_t> open_lanes_ = 0;
  sem_t handover_{};
};

// Writes one lane. Not for two threads at once.
class LaneWriter {
 public:
  LaneWriter(ChunkSource& source, uint32_t lane, uint32_t thread)
      : source_(source), lane_(lane), thread_(thread) {
    source_.OnLaneOpened();
  }

  // Both set the record's header, and return false if it was dropped.
  template <class Record>
  [[gnu::always_inline]] bool Write(const Record& record) {
    if (!HasRoom(Padded(sizeof(Record)))) [[unlikely]]
      return false;
    Put(record, sizeof(Record));
    Commit(Padded(sizeof(Record)));
    return true;
  }

  template <class Record>
  [[gnu::always_inline]] bool Write(const Record& record, std::string_view text) {
    const size_t size =
        sizeof(Record) + (text.size() < kMaxTextBytes ? text.size() : kMaxTextBytes);
    if (!HasRoom(Padded(size))) [[unlikely]]
      return false;
    Put(record, size);
    if (text.size() > kMaxTextBytes) [[unlikely]] {
      CopyCut(text, next_ + sizeof(Record));
    } else if (!text.empty()) {
      std::memcpy(next_ + sizeof(Record), text.data(), text.size());
    }
    Commit(Padded(size));
    return true;
  }

  // Ends the lane, so that the recorder can take its chunk back. Call it once.
  void Close();

 private:
  bool HasRoom(size_t bytes) { return static_cast<size_t>(end_ - next_) >= bytes || NextChunk(); }
  // Inlined, this stores each field straight from its register.
  template <class Record>
  [[gnu::always_inline]] void Put(const Record& record, size_t size) {
    (new (next_) Record(record))->header = {Record::kKind, static_cast<uint16_t>(size)};
  }
  void Commit(size_t bytes) {
    next_ += bytes;
    // The recorder's core last held these lines. Fetching them early hides the transfer.
    os::cpu::PrefetchForWriting<256>(next_);
    chunk_->header.committed.store(Used(), std::memory_order_release);
  }
  uint32_t Used() const { return static_cast<uint32_t>(next_ - chunk_->records.data()); }
  bool NextChunk();
  void GiveUpChunk(uint32_t flags);
  static void CopyCut(std::string_view text, char* to);

  char* next_ = nullptr;
  char* end_ = nullptr;
  Chunk* chunk_ = nullptr;
  ChunkSource& source_;
  uint32_t lane_;
  uint32_t thread_;
  uint32_t sequence_ = 0;
  bool dropped_ = false;
};

}  // namespace wg::wire
