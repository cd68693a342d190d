// The layout of the memory that one process shares with the recorder: a header, then chunks.
//
// A lane is a stream of records with one writer. It owns a chunk until that is full, so writing
// takes no lock. The recorder may read up to `committed` at any time, also after the process has
// died.
//
// A chunk takes no memory until it is first written. Lanes always take the lowest free one, so a
// process uses as many as were ever in use at once, and after those its launches fault in no page.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "os/wakeup.h"
#include "wire/settings.h"

namespace wg::wire {

// Changes with this layout, so that a probe never writes to a recorder of another version.
inline constexpr uint32_t kRingVersion = 7;

// How long a process waits for its ring, before it runs on unrecorded.
inline constexpr int kConnectTimeoutSeconds = 5;

inline constexpr size_t kChunkBytes = 32 << 10;
// Each open lane holds a chunk, and so many more can wait for the recorder. That bounds the memory.
inline constexpr size_t kBacklogChunks = 1024;
inline constexpr size_t kMaxChunks = 8192;

// Each thread has a lane, and two more are shared under a lock. If the recorder sees a result it
// also sees the call that caused it, and if it sees either it sees the definitions before them.
inline constexpr uint32_t kDefinitionsLane = 0;
inline constexpr uint32_t kResultsLane = 1;
inline constexpr uint32_t kFirstThreadLane = 2;

struct ChunkHeader {
  static constexpr uint32_t kFull = 1U << 31;      // The lane has moved on.
  static constexpr uint32_t kLaneEnds = 1U << 30;  // And will write no more.
  static constexpr uint32_t kBytesMask = 0xffff;

  // Bytes of records, with those flags. The other fields are valid once this is not 0.
  std::atomic<uint32_t> committed;
  uint32_t lane;
  uint32_t sequence;  // Within the lane.
  uint32_t thread;
  uint32_t follows_gap;  // Records were dropped just before this chunk.
};

struct Chunk {
  ChunkHeader header;
  alignas(64) std::array<char, kChunkBytes - 64> records;
};
static_assert(sizeof(Chunk) == kChunkBytes);

// How a process said that it would end. The last two are the recorder's words: for one that
// outlives it, and for one that ended with no probe in it.
enum class Ending : uint32_t { kNone, kExit, kExec, kStillRunning, kUnknown };

// Whether a process has taken its ring and, if it says so, why it will not.
enum class Attachment : uint32_t {
  kNone,
  kAttached,
  kStatic,
  kMemorySanitizer,
  kCoreNotLoaded,
  kAlreadyRecorded
};

// How far a probe that the recorder has brought into a process has come.
enum class Visit : uint32_t { kArriving, kRecording, kLeft };

struct alignas(4096) RingHeader {
  // From the recorder.
  uint32_t version;
  Settings settings;
  std::atomic<uint32_t> gate;        // Counts changes; odd while the recorder wants capture on.
  std::atomic<bool> asked_to_leave;  // For a probe that the recorder has brought into a process.
  os::Wakeup wakeup;                 // Of the probe's thread, which the probe uses too.
  alignas(64) std::atomic<int64_t> heartbeat_ns;

  // From the probe.
  alignas(64) std::atomic<uint64_t> dropped_records;
  std::atomic<int64_t> stalled_ns;
  std::atomic<Ending> ending;
  std::atomic<Attachment> attachment;
  std::atomic<Visit> visit;
  std::atomic<bool> is_detached;  // Then CUDA work is seen only some time after the gate opens.

  // A probe clears a chunk's bit to take it, and the recorder sets it again when it has read it.
  alignas(64) std::array<std::atomic<uint64_t>, kMaxChunks / 64> free_chunks;
};

inline constexpr size_t kRingBytes = sizeof(RingHeader) + kMaxChunks * kChunkBytes;
inline constexpr size_t kSmallestRingBytes = sizeof(RingHeader) + 8 * kChunkBytes;

struct Ring {
  Ring() = default;
  // `memory` is page-aligned and holds from kSmallestRingBytes to kRingBytes.
  explicit Ring(std::span<char> memory)
      : header(reinterpret_cast<RingHeader*>(memory.data())),
        chunks(reinterpret_cast<Chunk*>(header + 1),
               (memory.size() - sizeof(RingHeader)) / kChunkBytes) {}

  RingHeader* header = nullptr;
  std::span<Chunk> chunks;
};

constexpr size_t Padded(size_t record_bytes) { return (record_bytes + 7) & ~size_t{7}; }

}  // namespace wg::wire
