#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>

#include "nvidia/cupti.h"
#include "probe/cuda/attaching/call_gate.h"
#include "probe/cuda/call_catalog.h"
#include "probe/cuda/end_marks.h"
#include "probe/cuda/executable_graphs.h"
#include "probe/cuda/peer_copies.h"
#include "probe/cuda/stream_captures.h"
#include "probe/guard.h"
#include "probe/session.h"

namespace wg::probe::cuda {

// Records runtime and driver calls from CUPTI's callbacks. This is the only code of ours that runs
// in a launch.
class CallTracer {
 public:
  CallTracer(Session& session, const nvidia::Cupti& cupti, const DriverCalls& driver,
             const LoadedKernels& kernels)
      : session_(session),
        cupti_(cupti),
        driver_(driver),
        kernels_(kernels),
        graphs_(cupti, driver_, kernels),
        end_marks_(driver_) {
    ClassifyCalls();
    ForgetCallsInProgress();  // An earlier session may have left callbacks on.
  }

  // Turns on the callbacks that are needed outside capture windows too: those that make graphs, and
  // those that open a window.
  void OnAttached(CUpti_SubscriberHandle subscriber);
  // And the rest of those that the settings call for.
  void HearTracedCalls();
  // And all others, only so that the CallGate can stop them.
  //
  // None is ever turned off, except by finalising CUPTI. If a callback goes off while a thread is
  // in that call, CUPTI may skip the start of that thread's driver calls from then on.
  void HearOtherCalls();
  // In the standstill in which CUPTI was finalised.
  void OnDetached();
  void OnCall(bool of_driver, CUpti_CallbackId id, const CUpti_CallbackData& call) noexcept;

  // While the results of calls cannot be had, the calls are left out too.
  void Pause(bool paused) { paused_ = paused; }
  void SetReady(bool ready) { ready_ = ready && session_.settings().api != wire::ApiDetail::kNone; }

  StreamCaptures& captures() { return captures_; }
  PeerCopies& peer_copies() { return peer_copies_; }
  bool may_have_graphs() const { return adopts_ || !graphs_.empty(); }
  bool has_conditional_graphs() const { return graphs_.AnyHasConditionalNodes(); }

  // For a program that had contexts before the probe came: `adopt` gets those that are not known,
  // when they are first given work.
  void OnUnknownContexts(std::function<void(CUcontext)> adopt) {
    if (!adopts_) adopt_ = std::move(adopt);
    adopts_ = true;
  }

  void ForgetContexts() { std::ranges::fill(devices_, 0); }
  void OnContextCreated(uint32_t context_id, uint16_t device);
  // A handle that has been looked up may soon stand for another stream.
  void OnStreamDestroyed() { streams_epoch_.fetch_add(1, std::memory_order_relaxed); }
  // Within a call, a new node means that its work goes into a graph and does not run.
  void OnGraphNode(const CUpti_GraphData& graph, bool is_copy);

  // Runs `body` with this thread's calls left out: they are ours, not the program's.
  template <class Body>
  static void Unrecorded(Body body) {
    const bool was_muted = Mute(true);
    Guarded(body);
    Mute(was_muted);
  }
  static bool is_muted();

 private:
  static constexpr size_t kMaxCallbackId = 2048;
  static constexpr size_t kContextSlots = 4096;

  struct ThreadCalls;

  static bool Mute(bool muted);
  bool recording() const {
    return session_.capture().on() && ready_.load(std::memory_order_relaxed) &&
           !paused_.load(std::memory_order_relaxed);
  }
  void ClassifyCalls();
  static void ForgetCallsInProgress();
  template <class Chosen>
  void Hear(Chosen chosen);
  wire::Enter EnterRecord(Lane& lane, bool of_driver, wire::Role role,
                          const CUpti_CallbackData& call) const;
  void OnAnyCall(ThreadCalls& calls, bool of_driver, const CallKind& kind,
                 const CUpti_CallbackData& call);
  template <bool kLaunches>
  void Enter(ThreadCalls& calls, bool of_driver, const CallKind& kind,
             const CUpti_CallbackData& call);
  template <bool kLaunches>
  void Exit(ThreadCalls& calls, const CallKind& kind, const CUpti_CallbackData& call);
  void OnPoll(ThreadCalls& calls, bool of_driver, const CallKind& kind,
              const CUpti_CallbackData& call);
  uint32_t StreamNumber(ThreadCalls& calls, CUcontext context, CUstream stream);
  [[gnu::cold, gnu::noinline]] uint32_t AskStreamNumber(Lane& lane, CUcontext context,
                                                        CUstream stream);
  [[gnu::cold, gnu::noinline]] void AdoptIfUnknown(const CallKind& kind,
                                                   const CUpti_CallbackData& call);
  // For an outermost call. False if CUPTI was detached while it waited, so that its end is not
  // heard.
  bool Admit(ThreadCalls& calls, CallClass call);
  [[gnu::cold, gnu::noinline]] bool HoldBack(ThreadCalls& calls, CallClass call);
  [[gnu::noinline]] void AfterOutermost(const CallKind& kind, int32_t result);

  // These are in call_follow_ups.cpp. `lane` is null if the call is not being recorded.
  void Prepare(const CallKind& kind, const CUpti_CallbackData& call, Lane* lane);
  void WatchForPeers(const CallKind& kind, const CUpti_CallbackData& call);
  void AnnounceGraph(Lane& lane, const CallKind& kind, const CUpti_CallbackData& call);
  // `captured` says whether the call went into a graph.
  void AfterCall(const CallKind& kind, const CUpti_CallbackData& call, int32_t result, Lane* lane,
                 bool& captured);
  void FollowUpOn(const CallKind& kind, const CUpti_CallbackData& call, Lane* lane, bool& captured);
  void OnGraphLaunched(Lane& lane, const CUpti_CallbackData& call, CUstream stream);
  void OnGraphUpdated(CUgraphExec executable, CUgraph graph);

  static thread_local ThreadCalls thread_calls;

  Session& session_;
  const nvidia::Cupti& cupti_;
  const DriverCalls driver_;
  const LoadedKernels& kernels_;
  ExecutableGraphs graphs_;
  EndMarks end_marks_;
  PeerCopies peer_copies_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::function<void(CUcontext)> adopt_;
  std::atomic<bool> adopts_ = false;
  std::atomic<bool> told_of_older_graph_ = false;
  std::atomic<bool> paused_ = false;
  std::atomic<bool> ready_ = false;
  StreamCaptures captures_;
  std::atomic<uint32_t> streams_epoch_ = 1;
  std::atomic<bool> faulted_ = false;
  std::atomic<bool> ran_out_ = false;
  std::array<std::array<CallKind, kMaxCallbackId>, 2> kinds_;   // The runtime's, the driver's.
  std::array<std::atomic<uint16_t>, kContextSlots> devices_{};  // By context id.
};

}  // namespace wg::probe::cuda
