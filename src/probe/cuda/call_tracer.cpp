#include "probe/cuda/call_tracer.h"

#include <utility>

#include "nvidia/errors.h"
#include "os/thread.h"
#include "probe/cuda/attaching/call_gate.h"
#include "probe/cuda/attaching/correlation.h"
#include "probe/cuda/attaching/stream_names.h"
#include "probe/cuda/call_parameters.h"
#include "probe/cuda/guest/activity.h"
#include "probe/cuda/poll_run.h"
#include "probe/stacks/stacks.h"
#include "probe/thread_state.h"
#include "wire/stack_records.h"

namespace wg::probe::cuda {

namespace {

bool GivesWork(const CallKind& kind) {
  return kind.role == wire::Role::kLaunch || kind.role == wire::Role::kGraphLaunch ||
         kind.role == wire::Role::kWork;
}

CallClass ClassOf(const CallKind& kind) {
  if (kind.role == wire::Role::kWork) return CallClass::kWork;
  return GivesWork(kind) ? CallClass::kLaunch : CallClass::kAny;
}

bool IsHeardOutsideWindows(const CallKind& kind) {
  return kind.capture_switch != Switch::kNone ||
         (kind.follow_up != FollowUp::kNone && kind.follow_up != FollowUp::kAskIfCaptured &&
          kind.follow_up != FollowUp::kLaunchGraph);
}

// Counts the times that CUPTI has been attached or detached. The end of a call that a thread was in
// at such a time is not heard.
std::atomic<uint32_t> attachment = 1;

}  // namespace

struct CallTracer::ThreadCalls {
  struct KnownStream {
    CUcontext context;
    CUstream handle;
    uint32_t epoch;
    uint32_t number;
  };

  Lane* lane;  // Null unless the outermost call began while capture was on.
  CallGate::Presence* presence;
  uint32_t attachment;
  uint32_t depth;
  bool muted;
  bool captured;
  PollRun polls;
  std::array<KnownStream, 16> streams;
};

constinit thread_local CallTracer::ThreadCalls CallTracer::thread_calls{};

void CallTracer::ClassifyCalls() {
  const wire::Settings& settings = session_.settings();
  for (const bool of_driver : {false, true}) {
    const auto domain = of_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
    for (CUpti_CallbackId id = 1; id < kMaxCallbackId; ++id) {
      const char* name = nullptr;
      if (cupti_.GetCallbackName(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
      CallKind& kind = kinds_[of_driver][id] = Classify(name);
      if (settings.trigger != wire::Trigger::kProfilerApi) kind.capture_switch = Switch::kNone;
      // Then each poll has a row of its own.
      if (kind.polls && settings.api == wire::ApiDetail::kAll) kind = {};
      kind.exists = true;
      kind.is_traced =
          settings.api == wire::ApiDetail::kAll || IsHeardOutsideWindows(kind) ||
          (settings.api == wire::ApiDetail::kDefault && (kind.by_default || kind.polls));
    }
  }
}

template <class Chosen>
void CallTracer::Hear(Chosen chosen) {
  for (const bool of_driver : {false, true}) {
    const auto domain = of_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
    for (CUpti_CallbackId id = 1; id < kMaxCallbackId; ++id) {
      const CallKind& kind = kinds_[of_driver][id];
      if (kind.exists && chosen(kind)) cupti_.EnableCallback(1, subscriber_, domain, id);
    }
  }
}

void CallTracer::ForgetCallsInProgress() {
  ++attachment;
  CallGate::ForgetCalls();
}

void CallTracer::OnAttached(CUpti_SubscriberHandle subscriber) {
  if (std::exchange(subscriber_, subscriber) != nullptr) ForgetCallsInProgress();
  Hear(IsHeardOutsideWindows);
}

void CallTracer::HearTracedCalls() {
  Hear([](const CallKind& kind) { return kind.is_traced; });
}

void CallTracer::HearOtherCalls() {
  Hear([](const CallKind& kind) { return !kind.is_traced; });
}

void CallTracer::OnDetached() {
  ++attachment;
  ready_ = false;
  graphs_.OnDetached();
  captures_.OnDetached();
}

// The driver's own work pushes this code out of the processor's caches between two launches. So
// launches have a copy of Enter and Exit from which the compiler drops all that they do not need.
[[gnu::flatten]] void CallTracer::OnCall(bool of_driver, CUpti_CallbackId id,
                                         const CUpti_CallbackData& call) noexcept {
  // In a shared library each use of a thread_local is a call, which GCC repeats unless it is kept
  // from knowing where this address came from.
  ThreadCalls* address = &thread_calls;
  asm("" : "+r"(address));
  ThreadCalls& calls = *address;
  if (calls.muted || id >= kMaxCallbackId) [[unlikely]]
    return;
  const CallKind& kind = kinds_[of_driver][id];
  Guarded([&] {
    if (kind.role != wire::Role::kLaunch || !kind.is_traced ||
        calls.attachment != attachment.load(std::memory_order_relaxed)) [[unlikely]] {
      OnAnyCall(calls, of_driver, kind, call);
    } else if (call.callbackSite == CUPTI_API_ENTER) {
      Enter<true>(calls, of_driver, kind, call);
    } else if (calls.depth > 0) {
      Exit<true>(calls, kind, call);
    }
  });
}

[[gnu::noinline]] void CallTracer::OnAnyCall(ThreadCalls& calls, bool of_driver,
                                             const CallKind& kind, const CUpti_CallbackData& call) {
  if (const uint32_t now = attachment.load(std::memory_order_relaxed); calls.attachment != now)
    calls = {.presence = &CallGate::OwnPresence(), .attachment = now};
  if (!kind.is_traced) {
    if (call.callbackSite == CUPTI_API_ENTER && calls.depth == 0)
      CallGate::Pass(ClassOf(kind), *calls.presence);
  } else if (kind.polls) {
    OnPoll(calls, of_driver, kind, call);
  } else if (call.callbackSite == CUPTI_API_ENTER) {
    Enter<false>(calls, of_driver, kind, call);
  } else if (calls.depth > 0) {  // Else it is the call in which the probe was loaded.
    Exit<false>(calls, kind, call);
  }
}

inline wire::Enter CallTracer::EnterRecord(Lane& lane, bool of_driver, wire::Role role,
                                           const CUpti_CallbackData& call) const {
  // The runtime's launch may come before the kernel is loaded; the driver's always knows its name.
  const bool names_kernel = of_driver && role == wire::Role::kLaunch;
  const uint16_t kernel = names_kernel ? lane.NameNumber(call.symbolName) : 0;
  const uint16_t name = lane.NameNumber(call.functionName);
  return {.api = of_driver ? wire::Api::kDriver : wire::Api::kRuntime,
          .role = role,
          .device = call.context == nullptr
                        ? uint16_t{0}
                        : devices_[call.contextUid % kContextSlots].load(std::memory_order_relaxed),
          .ticks = session_.Ticks(),
          .correlation = CorrelationOf(call.correlationId),
          .name = name,
          .kernel = kernel};
}

inline bool CallTracer::Admit(ThreadCalls& calls, CallClass call) {
  calls.presence->store(call, std::memory_order_relaxed);
  // Whoever closes the gate waits before looking, which does the work of a fence for both sides.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return !(session_.exiting() || CallGate::is_closed()) || HoldBack(calls, call);
}

template <bool kLaunches>
void CallTracer::Enter(ThreadCalls& calls, bool of_driver, const CallKind& kind,
                       const CUpti_CallbackData& call) {
  const wire::Role role = kLaunches ? wire::Role::kLaunch : kind.role;
  if (calls.depth == 0) {
    if (!Admit(calls, kLaunches ? CallClass::kLaunch : ClassOf(kind))) [[unlikely]]
      return;
    ThreadState* thread = recording() ? ThreadState::Get() : nullptr;
    calls.lane = thread != nullptr ? &thread->lane : nullptr;
    calls.captured = false;
    calls.polls.Interrupt();
    if (thread != nullptr && (kLaunches || kind.by_default)) [[likely]] {
      stacks::BeforeCall(*thread, role,
                         role == wire::Role::kLaunch ? call.symbolName : call.functionName);
    }
  }
  ++calls.depth;
  Lane* lane = calls.lane;
  if (lane != nullptr) [[likely]] {
    if (devices_[call.contextUid % kContextSlots].load(std::memory_order_relaxed) == 0) [[unlikely]]
      AdoptIfUnknown(kind, call);
    lane->Write(EnterRecord(*lane, of_driver, role, call));
  } else if (paused_ && GivesWork(kind)) {
    guest::NoteWork();
  }
  if (!kLaunches && (kind.follow_up != FollowUp::kNone || kind.peers != Peers::kNever))
    Prepare(kind, call, lane);
}

template <bool kLaunches>
void CallTracer::Exit(ThreadCalls& calls, const CallKind& kind, const CUpti_CallbackData& call) {
  // Of the bookkeeping calls, a few return something else than a status.
  const bool has_status = call.functionReturnValue != nullptr && kind.returns_status;
  const int32_t result = has_status ? *static_cast<const int32_t*>(call.functionReturnValue) : 0;
  if ((!kLaunches && kind.follow_up != FollowUp::kNone) || kernels_.any_launcher()) [[unlikely]]
    AfterCall(kind, call, result, calls.lane, calls.captured);
  if (calls.lane != nullptr) [[likely]] {
    const uint64_t ticks = session_.Ticks();
    if (calls.captured && kind.role == wire::Role::kLaunch && adopts_) [[unlikely]]
      captures_.OnCaptured();
    // The handles in a call that failed may be anything.
    const bool is_readable =
        result == 0 || (!kLaunches && kind.parameters == Parameters::kResultSize);
    const Handles handles = !is_readable ? Handles{}
                            : kLaunches  ? ReadLaunchParameters(kind, call.functionParams)
                                         : ReadParameters(kind, call.functionParams);
    const uint32_t stream =
        handles.has_stream ? StreamNumber(calls, call.context, handles.stream) : 0;
    calls.lane->Write(wire::Exit{.result = result,
                                 .ticks = ticks,
                                 .stream = stream,
                                 .captured = calls.captured,
                                 .object = handles.object,
                                 .bytes = handles.bytes});
  }
  if (--calls.depth > 0) return;
  calls.presence->store(CallClass::kNone, std::memory_order_release);
  if (result != 0 || (!kLaunches && kind.role != wire::Role::kLaunch)) AfterOutermost(kind, result);
}

// A run of polls that ends in "ready" is written as one call that waits. A poll that finds a fault
// is written too, since it may be the only call that does.
void CallTracer::OnPoll(ThreadCalls& calls, bool of_driver, const CallKind& kind,
                        const CUpti_CallbackData& call) {
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (calls.depth == 0 && !Admit(calls, CallClass::kAny)) return;
    if (calls.depth++ == 0) calls.lane = nullptr;
    return;
  }
  if (calls.depth == 0) return;
  if (--calls.depth > 0) return;
  const int32_t result = *static_cast<const int32_t*>(call.functionReturnValue);
  std::optional<uint64_t> start_ticks;
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY) {
    start_ticks = calls.polls.OnPoll(Word<uint64_t>(call.functionParams, 0), result == CUDA_SUCCESS,
                                     session_.Ticks(), os::NowNs());
  } else if (nvidia::FaultOf(result) && !faulted_) {
    start_ticks = session_.Ticks();
  }
  ThreadState* thread = start_ticks && recording() ? ThreadState::Get() : nullptr;
  if (thread == nullptr) return calls.presence->store(CallClass::kNone, std::memory_order_release);
  stacks::BeforeCall(*thread, kind.role, call.functionName);
  wire::Enter enter = EnterRecord(thread->lane, of_driver, kind.role, call);
  enter.ticks = *start_ticks;
  thread->lane.Write(enter);
  calls.lane = &thread->lane;
  calls.captured = false;
  calls.depth = 1;
  Exit<false>(calls, kind, call);
}

// Asking CUPTI takes a lock, so each thread remembers the streams that it uses.
inline uint32_t CallTracer::StreamNumber(ThreadCalls& calls, CUcontext context, CUstream stream) {
  const uint32_t epoch = streams_epoch_.load(std::memory_order_relaxed);
  auto& known = calls.streams[(reinterpret_cast<uintptr_t>(stream) * 0x9e3779b97f4a7c15) >> 60];
  if (known.handle != stream || known.context != context || known.epoch != epoch) [[unlikely]] {
    known = {context, stream, epoch, AskStreamNumber(*calls.lane, context, stream)};
  }
  return known.number;
}

uint32_t CallTracer::AskStreamNumber(Lane& lane, CUcontext context, CUstream stream) {
  const bool per_thread = stream == CU_STREAM_PER_THREAD;
  const bool implicit = per_thread || stream == nullptr || stream == CU_STREAM_LEGACY;
  if (implicit && context == nullptr) return 0;
  uint32_t number = 0;
  Unrecorded([&] {
    if (cupti_.GetStreamIdEx(implicit ? context : nullptr, implicit ? nullptr : stream, per_thread,
                             &number) != CUPTI_SUCCESS) {
      number = 0;
    } else if (const auto name = TakeStreamName(stream)) {
      lane.Write(wire::StreamName{.stream = number}, *name);
    }
  });
  return number;
}

void CallTracer::AdoptIfUnknown(const CallKind& kind, const CUpti_CallbackData& call) {
  if (adopts_ && call.context != nullptr && GivesWork(kind)) adopt_(call.context);
}

// The CUDA runtime's own exit handler crashes a thread that is still launching. Unprofiled, the
// process is usually gone before that shows, but CUPTI makes exiting slower. So such a thread waits
// here, as if it had not been scheduled, though not for ever: a later exit handler may want to join
// it.
bool CallTracer::HoldBack(ThreadCalls& calls, CallClass call) {
  CallGate::Pass(call, *calls.presence);
  if (calls.attachment != attachment) {
    *calls.presence = CallClass::kNone;
    return false;
  }
  if (call == CallClass::kLaunch && session_.exiting() &&
      session_.exiting_thread() != os::ThreadId()) {
    static const int64_t until_ns = os::NowNs() + 2 * os::kSecondNs;
    while (os::NowNs() < until_ns) os::SleepNs(10 * os::kMillisecondNs);
  }
  return true;
}

void CallTracer::AfterOutermost(const CallKind& kind, int32_t result) {
  if (kind.capture_switch == Switch::kCaptureOn) session_.capture().Start();
  if (kind.capture_switch == Switch::kCaptureOff) session_.capture().Stop();
  // A program that sees a fault, or gets no memory, is likely to abort next. One that is past its
  // exit handler, in a global destructor, gets no more periodic collections.
  const bool first_fault = (result != 0 && nvidia::FaultOf(result) && !faulted_.exchange(true)) ||
                           (result == CUDA_ERROR_OUT_OF_MEMORY && !ran_out_.exchange(true));
  const bool may_have_waited =
      kind.role == wire::Role::kWork || kind.role == wire::Role::kDeviceSync ||
      kind.role == wire::Role::kStreamSync || kind.role == wire::Role::kEventSync;
  if (first_fault || (may_have_waited && result == 0 && session_.exiting())) session_.CollectNow();
}

void CallTracer::OnContextCreated(uint32_t context_id, uint16_t device) {
  devices_[context_id % kContextSlots] = device;
}

// Also while capture is off, since the graph may be launched once it is on.
void CallTracer::OnGraphNode(const CUpti_GraphData& graph, bool is_copy) {
  if (thread_calls.muted) return;
  if (!is_copy) thread_calls.captured = true;
  ThreadState* thread = ThreadState::Get();
  if (thread == nullptr || session_.settings().whole_graphs) return;
  wire::GraphNode node{.ticks = session_.Ticks()};
  Unrecorded([&] {
    node.node = graphs_.IdOf(graph.node);
    if (is_copy) node.original = graphs_.IdOf(graph.originalNode);
  });
  if (node.node == 0 || (is_copy && node.original == 0)) return;
  if (!is_copy) stacks::BeforeGraphNode(*thread);
  thread->lane.Write(node);
}

bool CallTracer::is_muted() { return thread_calls.muted; }

bool CallTracer::Mute(bool muted) { return std::exchange(thread_calls.muted, muted); }

}  // namespace wg::probe::cuda
