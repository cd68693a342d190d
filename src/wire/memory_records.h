// What PyTorch's caching allocator does, in the lane of the thread that it does it for, and the
// size of CUDA's own pools. An AtStack may precede an allocation or a failure.
#pragma once

#include "wire/records.h"

namespace wg::wire {

enum class Phase : uint8_t { kNone, kBackward, kOptimizer };
enum class TensorRole : uint8_t { kUnknown, kParameter, kGradient, kWorkspace };

// An allocation's text is its operator.
struct TensorEvent {
  static constexpr Kind kKind = Kind::kTensorEvent;
  Header header;
  uint16_t device;
  Phase phase;
  TensorRole role;
  uint64_t ticks;
  uint64_t address;
  int64_t bytes;             // Negative for a free.
  uint64_t requested_bytes;  // 0 if it is not known.
  uint64_t allocated_bytes;  // The allocator's totals afterwards.
  uint64_t reserved_bytes;
  Flag captured;
};
static_assert(sizeof(TensorEvent) == 64);

// What a live block has turned out to be. A parameter's text is its module.
struct TensorLabel {
  static constexpr Kind kKind = Kind::kTensorLabel;
  Header header;
  uint16_t device;
  TensorRole role;
  uint64_t ticks;
  uint64_t address;
};
static_assert(sizeof(TensorLabel) == 24);

// PyTorch is about to raise OutOfMemoryError.
struct TensorFailure {
  static constexpr Kind kKind = Kind::kTensorFailure;
  Header header;
  uint16_t device;
  uint64_t ticks;
  uint64_t bytes;
  uint64_t allocated_bytes;
  uint64_t reserved_bytes;
};
static_assert(sizeof(TensorFailure) == 40);

// What a pool of cudaMallocAsync now holds, in use or not.
struct PoolSize {
  static constexpr Kind kKind = Kind::kPoolSize;
  Header header;
  uint16_t device;
  uint64_t ticks;
  uint64_t pool;  // Its address.
  uint64_t bytes;
};
static_assert(sizeof(PoolSize) == 32);

}  // namespace wg::wire
