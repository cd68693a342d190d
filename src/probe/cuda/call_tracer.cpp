#include "probe/cuda/call_tracer.h"

#include <cstring>

#include "nvidia/errors.h"
#include "os/thread.h"
#include "probe/stacks/stacks.h"
#include "probe/thread_state.h"
#include "wire/stack_records.h"

namespace wg::probe::cuda {

struct CallTracer::ThreadCalls {
  struct KnownStream {
    CUcontext context;
    CUstream handle;
    uint32_t epoch;
    uint32_t number;
  };

  Lane* lane;  // Null unless the outermost call began while capture was on.
  uint32_t depth;
  bool muted;
  bool captured;
  std::array<KnownStream, 16> streams;
};

constinit thread_local CallTracer::ThreadCalls CallTracer::thread_calls{};

namespace {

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

struct Handles {
  bool has_stream = false;
  CUstream stream = nullptr;
  uint64_t object = 0;
  uint64_t bytes = 0;
};

[[gnu::always_inline]] inline Handles ReadParameters(const CallKind& kind, const void* words) {
  const auto on = [&](CUstream stream, uint64_t event = 0) {
    return Handles{
        true, stream == nullptr && kind.per_thread_stream ? CU_STREAM_PER_THREAD : stream, event};
  };
  switch (kind.parameters) {
    case Parameters::kUnread: break;
    case Parameters::kLaunch: return on(static_cast<const cuLaunchKernel_params*>(words)->hStream);
    case Parameters::kLaunchConfig:
      return on(static_cast<const cuLaunchKernelEx_params*>(words)->config->hStream);
    case Parameters::kStream: return on(Word<CUstream>(words, 0));
    case Parameters::kGraphStream: return on(Word<CUstream>(words, 1));
    case Parameters::kEventStream: return on(Word<CUstream>(words, 1), Word<uint64_t>(words, 0));
    case Parameters::kStreamEvent: return on(Word<CUstream>(words, 0), Word<uint64_t>(words, 1));
    case Parameters::kEvent: return {.object = Word<uint64_t>(words, 0)};
    case Parameters::kAddressSize:
      return {.object = Word<uint64_t>(words, 0), .bytes = Word<uint64_t>(words, 1)};
  }
  return {};
}

}  // namespace

void CallTracer::Enable(CUpti_SubscriberHandle subscriber) {
  const wire::Settings& settings = session_.settings();
  cupti_.library.Bind("cuptiGetGraphNodeId", get_node_id_);
  for (const bool of_driver : {false, true}) {
    const auto domain = of_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
    for (CUpti_CallbackId id = 1; id < kMaxCallbackId; ++id) {
      const char* name = nullptr;
      if (cupti_.GetCallbackName(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
      CallKind& kind = kinds_[of_driver][id] = Classify(name);
      if (settings.trigger != wire::Trigger::kProfilerApi) kind.capture_switch = Switch::kNone;
      if (settings.api == wire::ApiDetail::kAll || kind.capture_switch != Switch::kNone ||
          (settings.api == wire::ApiDetail::kDefault && kind.by_default)) {
        cupti_.EnableCallback(1, subscriber, domain, id);
      }
    }
  }
}

void CallTracer::OnCall(bool of_driver, CUpti_CallbackId id, const CUpti_CallbackData& call) {
  // In a shared library each use of a thread_local is a call, which GCC repeats unless it is kept
  // from knowing where this address came from.
  ThreadCalls* address = &thread_calls;
  asm("" : "+r"(address));
  ThreadCalls& calls = *address;
  if (calls.muted || id >= kMaxCallbackId) [[unlikely]]
    return;
  const CallKind& kind = kinds_[of_driver][id];
  if (call.callbackSite == CUPTI_API_ENTER) {
    Enter(calls, of_driver, kind, call);
  } else if (calls.depth > 0) {  // Else it is the call in which the probe was loaded.
    Exit(calls, kind, call);
  }
}

void CallTracer::SendStack(bool of_driver, CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_ENTER || id >= kMaxCallbackId ||
      !kinds_[of_driver][id].by_default || thread_calls.depth != 0 || thread_calls.muted ||
      !session_.capture().on()) {
    return;
  }
  if (ThreadState* thread = ThreadState::Get())
    stacks::SendCallStack(*thread, kinds_[of_driver][id].role == wire::Role::kLaunch);
}

inline void CallTracer::Enter(ThreadCalls& calls, bool of_driver, const CallKind& kind,
                              const CUpti_CallbackData& call) {
  if (calls.depth++ == 0) {
    if (session_.exiting()) [[unlikely]]
      HoldBack(kind);
    ThreadState* thread = session_.capture().on() ? ThreadState::Get() : nullptr;
    calls.lane = thread != nullptr ? &thread->lane : nullptr;
    calls.captured = false;
  }
  Lane* lane = calls.lane;
  if (lane == nullptr) return;
  // The runtime's launch may come before the kernel is loaded; the driver's always knows its name.
  const bool names_kernel = of_driver && kind.role == wire::Role::kLaunch;
  const uint16_t kernel = names_kernel ? lane->NameNumber(call.symbolName) : 0;
  const uint16_t name = lane->NameNumber(call.functionName);
  lane->Write(wire::Enter{
      .api = of_driver ? wire::Api::kDriver : wire::Api::kRuntime,
      .role = kind.role,
      .device = call.context == nullptr
                    ? uint16_t{0}
                    : devices_[call.contextUid % kContextSlots].load(std::memory_order_relaxed),
      .ticks = session_.Ticks(),
      .correlation = call.correlationId,
      .name = name,
      .kernel = kernel});
}

inline void CallTracer::Exit(ThreadCalls& calls, const CallKind& kind,
                             const CUpti_CallbackData& call) {
  // Of the bookkeeping calls, a few return something else than a status.
  const bool has_status = call.functionReturnValue != nullptr && kind.returns_status;
  const int32_t result = has_status ? *static_cast<const int32_t*>(call.functionReturnValue) : 0;
  if (calls.lane != nullptr) {
    const uint64_t ticks = session_.Ticks();
    // The handles in a call that failed may be anything.
    const Handles handles = result == 0 ? ReadParameters(kind, call.functionParams) : Handles{};
    const uint32_t stream =
        handles.has_stream ? StreamNumber(calls, call.context, handles.stream) : 0;
    calls.lane->Write(wire::Exit{.result = result,
                                 .ticks = ticks,
                                 .stream = stream,
                                 .captured = calls.captured,
                                 .object = handles.object,
                                 .bytes = handles.bytes});
  }
  if (--calls.depth == 0 && (result != 0 || kind.role != wire::Role::kLaunch))
    AfterOutermost(kind, result);
}

// Asking CUPTI takes a lock, so each thread remembers the streams that it uses.
inline uint32_t CallTracer::StreamNumber(ThreadCalls& calls, CUcontext context, CUstream stream) {
  const uint32_t epoch = streams_epoch_.load(std::memory_order_relaxed);
  auto& known = calls.streams[(reinterpret_cast<uintptr_t>(stream) * 0x9e3779b97f4a7c15) >> 60];
  if (known.handle != stream || known.context != context || known.epoch != epoch) [[unlikely]] {
    known = {context, stream, epoch, 0};
    const bool per_thread = stream == CU_STREAM_PER_THREAD;
    const bool implicit = per_thread || stream == nullptr || stream == CU_STREAM_LEGACY;
    if (implicit && context == nullptr) return 0;
    Unrecorded([&] {
      if (cupti_.GetStreamIdEx(implicit ? context : nullptr, implicit ? nullptr : stream,
                               per_thread, &known.number) != CUPTI_SUCCESS) {
        known.number = 0;
      }
    });
  }
  return known.number;
}

// The CUDA runtime's own exit handler crashes a thread that is still launching. Unprofiled, the
// process is usually gone before that shows, but CUPTI makes exiting slower. So such a thread waits
// here, as if it had not been scheduled, though not for ever: a later exit handler may want to join
// it.
void CallTracer::HoldBack(const CallKind& kind) {
  const bool launches = kind.role == wire::Role::kLaunch || kind.role == wire::Role::kGraphLaunch;
  if (!launches || session_.exiting_thread() == os::ThreadId()) return;
  static const int64_t until_ns = os::NowNs() + 2 * os::kSecondNs;
  while (os::NowNs() < until_ns) os::SleepNs(10 * os::kMillisecondNs);
}

void CallTracer::AfterOutermost(const CallKind& kind, int32_t result) {
  if (kind.capture_switch == Switch::kCaptureOn) session_.capture().Start();
  if (kind.capture_switch == Switch::kCaptureOff) session_.capture().Stop();
  // A program that sees a fault is likely to abort next. One that is past its exit handler, in a
  // global destructor, gets no more periodic collections.
  const bool first_fault = result != 0 && nvidia::FaultOf(result) && !faulted_.exchange(true);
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
  if (!is_copy) thread_calls.captured = true;
  ThreadState* thread = ThreadState::Get();
  if (thread == nullptr || get_node_id_ == nullptr || session_.settings().whole_graphs) return;
  wire::GraphNode node{.ticks = session_.Ticks()};
  Unrecorded([&] {
    get_node_id_(graph.node, &node.node);
    if (is_copy) get_node_id_(graph.originalNode, &node.original);
  });
  if (node.node == 0 || (is_copy && node.original == 0)) return;
  if (!is_copy && session_.settings().stacks) stacks::SendCallStack(*thread, false);
  thread->lane.Write(node);
}

void CallTracer::Mute(bool muted) { thread_calls.muted = muted; }

}  // namespace wg::probe::cuda
