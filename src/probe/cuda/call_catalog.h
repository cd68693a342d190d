// What each CUDA function means to us. It goes by name, since the numbers and the set of functions
// belong to whichever CUPTI is loaded.
#pragma once

#include <cstdint>
#include <string_view>

#include "wire/records.h"

namespace wg::probe::cuda {

// How a function's parameters begin, as far as we read them.
enum class Parameters : uint8_t {
  kUnread,
  kLaunch,        // cuLaunchKernel
  kLaunchConfig,  // cuLaunchKernelEx
  kStream,
  kEvent,
  kGraphStream,
  kEventStream,
  kStreamEvent,
  kContextEvent,
  kAddressSize,
  kResultSize,   // cuMemAlloc
  kStreamValue,  // cuStreamWaitValue32
  kStreamBatch,  // cuStreamBatchMemOp
  kSemaphores,   // cuWaitExternalSemaphoresAsync
};

// What the probe does besides recording the call.
enum class FollowUp : uint8_t {
  kNone,
  kBeginCapture,
  kEndCapture,
  kAskIfCaptured,  // For calls that add no node to the graph that they are captured into.
  kInstantiate,
  kUpdateGraph,
  kDestroyGraph,
  kLaunchGraph,
};

enum class Switch : uint8_t { kNone, kCaptureOn, kCaptureOff };

// Whether a call may copy from one GPU to another.
enum class Peers : uint8_t { kNever, kByAddresses, kPerhaps };

struct CallKind {
  wire::Role role = wire::Role::kOther;
  Parameters parameters = Parameters::kUnread;
  Switch capture_switch = Switch::kNone;
  FollowUp follow_up = FollowUp::kNone;
  Peers peers = Peers::kNever;
  bool exists = false;      // In the CUPTI that is loaded.
  bool is_traced = false;   // By the settings. Else it is heard only in a standstill.
  bool polls = false;       // It asks whether an event or a stream is ready; `role` says which.
  bool by_default = false;  // Else it is bookkeeping, recorded only with `--api all`.
  bool returns_status = true;
  bool per_thread_stream = false;  // Its null stream is the thread's own.
};

// `name` is CUPTI's, such as "cudaLaunchKernel_ptsz_v7000".
CallKind Classify(std::string_view name);

}  // namespace wg::probe::cuda
