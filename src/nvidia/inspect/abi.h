// The data of CUPTI's PC sampling and SASS metrics, declared here for the reason that
// counters/abi.h gives. That file has the functions' parameters.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wg::nvidia::abi {

inline constexpr size_t kStallNameBytes = 128;

struct PcStall {
  uint32_t reason;
  uint32_t samples;
};

struct PcRecord {
  size_t size = sizeof(PcRecord);
  uint64_t cubin = 0;
  uint64_t offset = 0;
  uint32_t function = 0;
  uint32_t padding = 0;
  char* symbol = nullptr;
  size_t stall_count = 0;
  PcStall* stalls = nullptr;
  uint32_t correlation = 0;
};

struct PcData {
  size_t size = sizeof(PcData);
  size_t capacity = 0;
  uint64_t samples = 0;
  uint64_t dropped = 0;
  size_t count = 0;
  size_t remaining = 0;
  uint64_t range = 0;
  PcRecord* records = nullptr;
  uint64_t foreign_samples = 0;
  uint8_t overflow = 0;
};

struct PcAttribute {
  enum Type : int { kPeriod = 1, kReasons = 2, kMode = 5, kStartStop = 6, kBuffer = 8 };
  static constexpr uint64_t kContinuous = 1;

  Type type;
  int status = 0;
  std::array<uint64_t, 3> words;  // A union of numbers and pointers.
};

struct SassMetric {
  uint64_t id;
  const char* name;
  const char* description;
};

struct SassConfig {
  uint64_t id;
  uint8_t granularity = 0;  // The whole GPU.
};

struct SassValue {
  uint64_t id;
  uint64_t value;
};

struct SassRecord {
  size_t size = sizeof(SassRecord);
  void* reserved = nullptr;
  uint32_t cubin = 0;
  uint32_t function = 0;
  const char* symbol = nullptr;
  uint32_t offset = 0;
  SassValue* values = nullptr;
};

// Unlike the other parameters, it has no reserved word.
struct CubinChecksum {
  size_t size = sizeof(CubinChecksum);
  size_t bytes;
  const void* cubin;
  uint64_t checksum = 0;
};

}  // namespace wg::nvidia::abi
