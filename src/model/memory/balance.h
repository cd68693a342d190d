// What a GPU's memory holds at one moment.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

#include "model/numbers.h"

namespace wg::model {

// The parts add up to all the memory that is in use. Those up to kBuffers are what the job needs.
enum class Holder : uint8_t {
  kParameters,
  kGradients,
  kOptimizerState,
  kActivations,
  kOtherTensors,
  kEarlierTensors,  // From before the recording, so that only their total is known.
  kGraphPools,
  kLibraries,   // In a process with tensors: what is not one.
  kBuffers,     // In any other process.
  kFragmented,  // PyTorch's, unused, and in a segment that it cannot give back.
  kCached,
  kContext,
  kOtherProcesses,
  kUnexplained,
};

struct HolderName {
  std::string_view column, words;
};
inline constexpr std::array<HolderName, 14> kHolders{{
    {"parameter_bytes", "parameters"},
    {"gradient_bytes", "gradients"},
    {"optimizer_bytes", "optimizer state"},
    {"activation_bytes", "activations"},
    {"other_tensor_bytes", "other tensors"},
    {"earlier_tensor_bytes", "earlier tensors"},
    {"graph_pool_bytes", "graph pools"},
    {"library_bytes", "libraries"},
    {"buffer_bytes", "buffers"},
    {"fragmented_bytes", "fragmented"},
    {"cached_bytes", "cached"},
    {"context_bytes", "context"},
    {"other_process_bytes", "other processes"},
    {"unexplained_bytes", "unexplained"},
}};

inline std::string_view WordsOf(Holder holder) {
  return kHolders[static_cast<size_t>(holder)].words;
}

// What a change to the program would do to a tensor. Some of these bits.
using Traits = uint8_t;
inline constexpr Traits kScalesWithBatch = 1;
inline constexpr Traits kRecomputable = 2;  // A repeated layer keeps it for the backward pass.
inline constexpr Traits kOptimizerScratch = 4;

struct Balance {
  bool operator==(const Balance&) const = default;
  int64_t& operator[](Holder holder) { return parts[static_cast<size_t>(holder)]; }
  int64_t operator[](Holder holder) const { return parts[static_cast<size_t>(holder)]; }

  int64_t SumThrough(Holder last) const {
    return std::accumulate(parts.begin(), parts.begin() + static_cast<int>(last) + 1, int64_t{0});
  }
  int64_t needed_bytes() const { return SumThrough(Holder::kBuffers); }
  int64_t total_bytes() const { return SumThrough(Holder::kUnexplained); }

  std::array<int64_t, kHolders.size()> parts{};
  int64_t allocated_bytes = kNull, reserved_bytes = kNull;  // PyTorch's own two figures.
  int64_t nvml_bytes = kNull;  // Its latest sample, unless the driver has allocated or freed since.
  bool is_complete = false;    // NVML has told what the recorded allocations leave out.
  // Of the tensors that have each trait.
  int64_t batch_bytes = 0, recomputable_bytes = 0, scratch_bytes = 0;
};

// No GPU has as much. With sizes below it, sums stay far from overflow whatever a file holds.
inline int64_t PossibleSize(int64_t bytes) {
  return std::clamp<int64_t>(bytes, 0, int64_t{1} << 40);
}

}  // namespace wg::model
