#include "wire/lane_writer.h"

#include <array>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <functional>
#include <utility>

#include "os/clock.h"

namespace wg::wire {
namespace {

constexpr int64_t kFreeStallNs = os::kSecondNs;
constexpr int64_t kStallDivisor = 20;
constexpr int64_t kDeadAfterNs = os::kSecondNs;
constexpr int64_t kRetryNs = 200'000;

static_assert(sizeof(Device) + kMaxTextBytes <= sizeof(Chunk::records), "any record fits a chunk");

}  // namespace

ChunkSource::ChunkSource(Ring ring) : ring_(ring), start_ns_(os::NowNs()) {}

Chunk* ChunkSource::Take() {
  if (Chunk* chunk = TryTake()) return chunk;
  const int program_errno = errno;
  Chunk* chunk = nullptr;
  for (int64_t now_ns = os::NowNs(); chunk == nullptr; chunk = TryTake()) {
    if (now_ns - header().heartbeat_ns > kDeadAfterNs ||
        header().stalled_ns > kFreeStallNs + (now_ns - start_ns_) / kStallDivisor) {
      break;
    }
    os::SleepNs(kRetryNs);
    const int64_t before_ns = std::exchange(now_ns, os::NowNs());
    header().stalled_ns += now_ns - before_ns;
  }
  errno = program_errno;
  return chunk;
}

// The lowest free chunk, which keeps the few that are in use in the cache.
Chunk* ChunkSource::TryTake() {
  for (size_t word = 0; word < header().free_chunks.size(); ++word) {
    std::atomic<uint64_t>& free = header().free_chunks[word];
    for (uint64_t bits = free.load(std::memory_order_relaxed); bits != 0;) {
      if (free.compare_exchange_weak(bits, bits & (bits - 1), std::memory_order_acquire)) {
        return &ring_.chunks[64 * word + std::countr_zero(bits)];
      }
    }
  }
  return nullptr;
}

bool LaneWriter::NextChunk() {
  GiveUpChunk(ChunkHeader::kFull);
  chunk_ = source_.Take();
  if (chunk_ == nullptr) {
    dropped_ = true;
    source_.header().dropped_records.fetch_add(1, std::memory_order_relaxed);
    return false;
  }
  chunk_->header.lane = lane_;
  chunk_->header.sequence = sequence_++;
  chunk_->header.thread = thread_;
  chunk_->header.follows_gap = std::exchange(dropped_, false);
  next_ = chunk_->records.data();
  end_ = next_ + chunk_->records.size();
  return true;
}

void LaneWriter::Close() { GiveUpChunk(ChunkHeader::kFull | ChunkHeader::kLaneEnds); }

void LaneWriter::GiveUpChunk(uint32_t flags) {
  if (chunk_ != nullptr) chunk_->header.committed.store(Used() | flags, std::memory_order_release);
  chunk_ = nullptr;
  next_ = end_ = nullptr;
}

void LaneWriter::CopyCut(std::string_view text, char* to) {
  std::array<char, 32> tail{};
  const size_t tail_size = std::snprintf(tail.data(), tail.size(), "...[cut %016zx]",
                                         std::hash<std::string_view>()(text));
  text.copy(to, kMaxTextBytes - tail_size);
  std::memcpy(to + kMaxTextBytes - tail_size, tail.data(), tail_size);
}

}  // namespace wg::wire
