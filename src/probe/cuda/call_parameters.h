// Reads the few parameters of a CUDA call that the recorder needs.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "nvidia/cupti.h"
#include "probe/cuda/call_catalog.h"

namespace wg::probe::cuda {

// Each of the parameters that are read this way takes 8 bytes, as do all before it.
template <class Value>
Value Word(const void* parameters, size_t index) {
  static_assert(sizeof(Value) == sizeof(uint64_t));  // NOLINT(bugprone-sizeof-expression)
  Value value;
  std::memcpy(static_cast<void*>(&value), static_cast<const uint64_t*>(parameters) + index,
              sizeof(uint64_t));
  return value;
}

static_assert(offsetof(cuLaunchKernel_params, hStream) ==
              offsetof(cuLaunchCooperativeKernel_params, hStream));
static_assert(offsetof(cuWaitExternalSemaphoresAsync_params, stream) == 3 * sizeof(uint64_t));

inline uint64_t CountValueWaits(std::span<const CUstreamBatchMemOpParams> operations) {
  return std::ranges::count_if(operations, [](const CUstreamBatchMemOpParams& each) {
    return each.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
           each.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64;
  });
}

struct Handles {
  bool has_stream = false;
  CUstream stream = nullptr;
  uint64_t object = 0;  // These two are as in wire::Exit.
  uint64_t bytes = 0;
};

inline CUstream StreamMeant(const CallKind& kind, CUstream given) {
  return given == nullptr && kind.per_thread_stream ? CU_STREAM_PER_THREAD : given;
}

inline Handles ReadLaunchParameters(const CallKind& kind, const void* words) {
  if (kind.parameters == Parameters::kUnread) return {};
  return {
      true,
      StreamMeant(kind, kind.parameters == Parameters::kLaunch
                            ? static_cast<const cuLaunchKernel_params*>(words)->hStream
                            : static_cast<const cuLaunchKernelEx_params*>(words)->config->hStream)};
}

inline Handles ReadParameters(const CallKind& kind, const void* words) {
  const auto on = [&](CUstream stream, uint64_t event = 0, uint64_t value_waits = 0) {
    return Handles{true, StreamMeant(kind, stream), event, value_waits};
  };
  switch (kind.parameters) {
    case Parameters::kUnread: break;
    case Parameters::kLaunch:
    case Parameters::kLaunchConfig: return ReadLaunchParameters(kind, words);
    case Parameters::kStream: return on(Word<CUstream>(words, 0));
    case Parameters::kGraphStream: return on(Word<CUstream>(words, 1));
    case Parameters::kEventStream: return on(Word<CUstream>(words, 1), Word<uint64_t>(words, 0));
    case Parameters::kStreamEvent: return on(Word<CUstream>(words, 0), Word<uint64_t>(words, 1));
    case Parameters::kEvent: return {.object = Word<uint64_t>(words, 0)};
    case Parameters::kContextEvent: return {.object = Word<uint64_t>(words, 1)};
    case Parameters::kAddressSize:
      return {.object = Word<uint64_t>(words, 0), .bytes = Word<uint64_t>(words, 1)};
    case Parameters::kResultSize: return {.bytes = Word<uint64_t>(words, 1)};
    case Parameters::kStreamValue: return on(Word<CUstream>(words, 0), 0, 1);
    case Parameters::kStreamBatch: {
      const auto& batch = *static_cast<const cuStreamBatchMemOp_v2_params*>(words);
      return on(batch.stream, 0, CountValueWaits({batch.paramArray, batch.count}));
    }
    case Parameters::kSemaphores: return on(Word<CUstream>(words, 3));
  }
  return {};
}

}  // namespace wg::probe::cuda
