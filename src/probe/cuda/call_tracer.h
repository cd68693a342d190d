#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "nvidia/cupti.h"
#include "probe/cuda/call_catalog.h"
#include "probe/session.h"

namespace wg::probe::cuda {

// Records runtime and driver calls from CUPTI's callbacks. This is the only code of ours that runs
// in a launch.
class CallTracer {
 public:
  CallTracer(Session& session, const nvidia::Cupti& cupti) : session_(session), cupti_(cupti) {}

  // Turns on the callbacks that the settings call for.
  void Enable(CUpti_SubscriberHandle subscriber);
  void OnCall(bool of_driver, CUpti_CallbackId id, const CUpti_CallbackData& call);
  // With --stacks this comes before OnCall, which then needs no test of its own for them.
  void SendStack(bool of_driver, CUpti_CallbackId id, const CUpti_CallbackData& call);

  void OnContextCreated(uint32_t context_id, uint16_t device);
  // A handle that has been looked up may soon stand for another stream.
  void OnStreamDestroyed() { streams_epoch_.fetch_add(1, std::memory_order_relaxed); }
  // Within a call, a new node means that its work goes into a graph and does not run.
  void OnGraphNode(const CUpti_GraphData& graph, bool is_copy);

  // Runs `body` with this thread's calls left out: they are ours, not the program's.
  template <class Body>
  static void Unrecorded(Body body) {
    Mute(true);
    body();
    Mute(false);
  }

 private:
  static constexpr size_t kMaxCallbackId = 2048;
  static constexpr size_t kContextSlots = 4096;

  struct ThreadCalls;

  static void Mute(bool muted);
  void Enter(ThreadCalls& calls, bool of_driver, const CallKind& kind,
             const CUpti_CallbackData& call);
  void Exit(ThreadCalls& calls, const CallKind& kind, const CUpti_CallbackData& call);
  uint32_t StreamNumber(ThreadCalls& calls, CUcontext context, CUstream stream);
  void HoldBack(const CallKind& kind);
  void AfterOutermost(const CallKind& kind, int32_t result);

  static thread_local ThreadCalls thread_calls;

  Session& session_;
  const nvidia::Cupti& cupti_;
  decltype(&cuptiGetGraphNodeId) get_node_id_ = nullptr;
  std::atomic<uint32_t> streams_epoch_ = 1;
  std::atomic<bool> faulted_ = false;
  std::array<std::array<CallKind, kMaxCallbackId>, 2> kinds_;   // The runtime's, the driver's.
  std::array<std::atomic<uint16_t>, kContextSlots> devices_{};  // By context id.
};

}  // namespace wg::probe::cuda
