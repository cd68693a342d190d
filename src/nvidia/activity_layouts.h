// CUPTI's activity records, as far as we read them. Each release may append fields under a new
// struct name, but these prefixes are the same from CUDA 12.0 to 13.2, so one binary reads them
// all. tests/nvidia/layout_check.cpp holds them to each release's headers.
#pragma once

#include <array>
#include <cstdint>

namespace wg::nvidia::activity {

enum class Kind : uint32_t {
  kNone = 0,
  kMemcpy = 1,
  kMemset = 2,
  kConcurrentKernel = 10,
  kOverhead = 17,
  kPeerMemcpy = 22,
  kUnifiedMemory = 25,
  kMemory = 49,
  kMemoryPool = 50,
  kGraph = 51,
  kDecompression = 54,
};

struct Kernel {
  Kind kind;
  uint8_t cache_config;  // The low four bits are the preference that was asked for.
  uint8_t unused0;
  uint16_t registers;
  std::array<uint32_t, 2> unused1;
  uint64_t start;
  uint64_t end;
  uint64_t unused2;
  uint32_t device;
  uint32_t context;
  uint32_t stream;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t static_shared_bytes;
  uint32_t dynamic_shared_bytes;
  uint32_t local_bytes;
  uint32_t unused3;
  uint32_t correlation;
  int64_t unused4;
  const char* name;
  std::array<uint64_t, 3> unused5;
  uint8_t unused6;
  uint8_t has_carveout;
  uint8_t carveout_percent;
  uint32_t unused7;
  uint64_t graph_node;
  uint32_t unused8;
  uint32_t graph;
  std::array<uint64_t, 2> unused9;
  std::array<uint32_t, 3> cluster;
  std::array<uint32_t, 4> unused10;
  uint32_t resident_clusters;
};

struct Memcpy {
  Kind kind;
  uint8_t copy_kind;
  uint8_t source_kind;
  uint8_t destination_kind;
  uint64_t bytes;
  uint64_t start;
  uint64_t end;
  uint32_t device;
  uint32_t context;
  uint32_t stream;
  uint32_t correlation;
  std::array<uint64_t, 2> unused;
  uint64_t graph_node;
  uint32_t graph;
};

// The first release, 12.8, whose records have the two layouts below.
inline constexpr uint32_t kBatchesVersion = 26;

struct BatchedMemcpy {
  Memcpy copy;
  std::array<uint32_t, 2> unused;
  uint64_t count;
};

struct Decompression {
  Kind kind;
  uint32_t device;
  uint32_t context;
  uint32_t stream;
  std::array<uint32_t, 2> unused0;
  uint32_t correlation;
  uint32_t count;
  uint64_t bytes;
  uint64_t unused1;
  uint64_t start;
  uint64_t end;
};

struct PeerMemcpy {
  Kind kind;
  uint8_t copy_kind;
  uint8_t source_kind;
  uint8_t destination_kind;
  uint64_t bytes;
  uint64_t start;
  uint64_t end;
  uint32_t device;
  uint32_t context;
  uint32_t stream;
  uint32_t source_device;
  uint32_t source_context;
  uint32_t destination_device;
  uint32_t destination_context;
  uint32_t correlation;
  uint64_t unused;
  uint64_t graph_node;
  uint32_t graph;
};

struct Memset {
  Kind kind;
  uint32_t value;
  uint64_t bytes;
  uint64_t start;
  uint64_t end;
  uint32_t device;
  uint32_t context;
  uint32_t stream;
  uint32_t correlation;
  uint16_t unused0;
  uint16_t memory_kind;
  uint64_t unused1;
  uint64_t graph_node;
  uint32_t graph;
};

struct Graph {
  Kind kind;
  uint32_t correlation;
  uint64_t start;
  uint64_t end;
  uint32_t device;
  uint32_t graph;
  uint32_t context;
  uint32_t stream;
};

struct Memory {
  static constexpr uint32_t kRelease = 2;
  Kind kind;
  uint32_t operation;
  uint32_t memory_kind;
  uint32_t correlation;
  uint64_t address;
  uint64_t bytes;
  uint64_t time;
  uint64_t unused0;
  uint32_t unused1;
  uint32_t device;
  std::array<uint32_t, 6> unused2;
  uint32_t pool_type;
  uint64_t pool;  // Its address.
  uint64_t unused3;
  uint64_t pool_bytes;  // Afterwards.
};

struct MemoryPool {
  static constexpr uint32_t kDestroyed = 2, kTrimmed = 3;
  Kind kind;
  uint32_t operation;
  uint32_t pool_type;
  std::array<uint32_t, 2> unused0;
  uint32_t device;
  uint64_t unused1;
  uint64_t pool;
  uint64_t pool_bytes;  // After a trim. A new pool has none, whatever this says.
  uint64_t unused2;
  uint64_t time;
};

// As opposed to a pool that is another process's.
inline constexpr uint32_t kOwnPool = 1;

struct Overhead {
  static constexpr uint32_t kThreadObject = 2;
  Kind kind;
  uint32_t overhead_kind;
  uint32_t object_kind;
  uint32_t process;
  uint32_t thread;
  uint64_t start;
  uint64_t end;
};

struct UnifiedMemory {
  Kind kind;
  uint32_t counter_kind;
  uint64_t value;
  uint64_t start;
  uint64_t end;
  uint64_t address;
  uint32_t source;
  uint32_t destination;
};

}  // namespace wg::nvidia::activity
