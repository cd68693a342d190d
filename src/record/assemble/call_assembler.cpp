#include "record/assemble/call_assembler.h"

#include <fmt/format.h>

#include <algorithm>

#include "nvidia/errors.h"
#include "record/assemble/wire_text.h"

namespace wg::record {
namespace {

using enum wire::Role;

constexpr size_t kMaxCallDepth = 64;

bool HasResults(wire::Role role) {
  return role == kWork || role == kLaunch || role == kGraphLaunch;
}

bool IsSync(wire::Role role) {
  return role == kDeviceSync || role == kStreamSync || role == kEventSync || role == kEventRecord ||
         role == kStreamWait || role == kHostFunction || role == kValueWait ||
         role == kSemaphoreWait;
}

// Up, so that a call stays inside a range that was opened just before it.
int64_t CallTime(const RunScope& run, uint64_t ticks) {
  const int64_t time_ns = run.clock.ToNs(ticks), step_ns = run.settings.call_resolution_ns;
  return time_ns % step_ns > 0 ? time_ns - time_ns % step_ns + step_ns : time_ns;
}

std::string_view CallName(const Name* name) {
  return name != nullptr ? name->as_call : "(unknown call)";
}

}  // namespace

void CallAssembler::OnEnter(CallStack& stack, const LaneNames& names, const wire::Enter& enter) {
  if (stack.calls.size() == kMaxCallDepth) {
    ++stack.too_deep;
    return;
  }
  const Name* name = names[enter.name];
  const int64_t correlation = correlations_.Advance(enter.api, enter.correlation);
  const CallSite site = stack.calls.empty() ? std::exchange(stack.next_site, {})
                                            : CallSite{stack.calls.front().row.stack};
  stack.calls.push_back({.row = {.name = CallName(name),
                                 .start_ns = CallTime(scope_.run, enter.ticks),
                                 .api = TextOf(scope_.BackEndOf(enter.api).call_api),
                                 .process = scope_.process,
                                 .thread = stack.thread,
                                 .correlation = correlation,
                                 .depth = std::ssize(stack.calls),
                                 .stack = site.stack,
                                 .role = name != nullptr ? name->call_role : "other"},
                         .name = name,
                         .api = enter.api,
                         .role = enter.role,
                         .device = enter.device,
                         .caller = site.caller,
                         .in_allocator = site.in_allocator});
  if (site.ticks != 0)
    cost_.OnStack(stack.calls.back().row.start_ns - scope_.run.clock.ToNs(site.ticks));
  if (!HasResults(enter.role)) return;

  const CallStack::Call& own = stack.calls.front();
  PendingCall& pending = pending_.FindOrAdd(correlation);
  pending.name = own.name;
  pending.correlation = own.row.correlation;
  pending.start_ns = own.row.start_ns;
  pending.end_ns = store::kMaxTimeNs;
  pending.thread = stack.thread;
  pending.stack = own.row.stack;
  pending.in_allocator = own.in_allocator;
  if (stack.is_autograd) {
    if (pending.origin == store::kNull)
      pending.origin = origins_.OfBackward(own.caller, own.row.start_ns);
  } else if (enter.role == kLaunch) {
    origins_.OnLaunch(stack.thread, own.row.start_ns);
  }
  if (enter.device != 0) pending.device = enter.device;
  if (scope_.BackEndOf(enter.api).only_wraps != 0) return;
  pending.launches_graph |= enter.role == kGraphLaunch;
  if (enter.role == kLaunch) {
    pending.launches_kernel = true;
    pending.kernel = names[enter.kernel];
    if (!fault_) last_kernel_ = pending.kernel;
  }
}

void CallAssembler::OnExit(CallStack& stack, const wire::Exit& exit) {
  if (stack.too_deep > 0) {
    --stack.too_deep;
    return;
  }
  if (stack.calls.empty()) return;  // Its other half was dropped, and counted.
  CallStack::Call& call = stack.calls.back();
  call.row.end_ns = std::max(call.row.start_ns, CallTime(scope_.run, exit.ticks));
  call.row.result = exit.result;
  if (writes_calls()) scope_.run.sink.AddFinal(call.row, call.key);
  ++scope_.run.calls;
  if (exit.stream != 0) call.stream = exit.stream;
  Interpret(stack, call, exit);

  if (stack.calls.size() > 1) {
    // The first call of a thread has no device until the driver is reached.
    CallStack::Call& outer = stack.calls[stack.calls.size() - 2];
    if (outer.device == 0) outer.device = call.device;
    if (outer.stream == 0 && outer.role == call.role) outer.stream = call.stream;
  } else {
    cost_.OnCall(call.api, call.role, call.row.start_ns, call.row.end_ns);
    if (scope_.BackEndOf(call.api).has_cuda_errors != 0)
      memory_.OnCall(call.row, call.device, call.role == kWork ? exit.bytes : 0);
  }
  stack.calls.pop_back();
}

void CallAssembler::OnTraits(CallStack& stack, const wire::LaunchTraits& traits) {
  if (stack.calls.empty()) return;
  CallStack::Call& call = stack.calls.back();
  PendingCall* pending = pending_.Find(call.row.correlation);
  if (pending == nullptr) return;
  if (IsSync(traits.stall)) call.stall = traits.stall;
  pending->may_launch_more = traits.may_launch_more != 0;
  if (traits.has_conditional_nodes != 0) {
    pending->conditional_graph = traits.graph;
    conditionals_.OnLaunch(call.row.correlation, pending->start_ns, traits);
  }
}

void CallAssembler::OnNodeMemory(const CallStack& stack, const wire::NodeMemory& node) {
  if (stack.calls.empty()) return;
  AddAllocation(stack, {.operation = node.is_free != 0 ? "free" : "allocate",
                        .time_ns = scope_.run.clock.ToNs(node.ticks),
                        .bytes = node.bytes != 0 ? static_cast<int64_t>(node.bytes) : store::kNull,
                        .address = static_cast<int64_t>(node.address),
                        .memory = "device",
                        .pool = "graph"});
}

void CallAssembler::Interpret(const CallStack& stack, const CallStack::Call& call,
                              const wire::Exit& exit) {
  const store::CallRow& row = call.row;
  const CallStack::Call& own = stack.calls.front();
  const bool ran = exit.result == 0 && exit.captured == 0;
  if (exit.result != 0 && !fault_ && scope_.BackEndOf(call.api).has_cuda_errors != 0 &&
      nvidia::FaultOf(exit.result)) {
    fault_ = {own.name, row.end_ns, exit.result};
  }
  if (HasResults(call.role)) {
    if (!ran && call.role != kWork) return pending_.Cancel(row.correlation);
    if (PendingCall* pending = pending_.Find(row.correlation)) {
      pending->end_ns = row.end_ns;
      if (call.stream != 0) pending->stream = call.stream;
    }
    if (call.stall != kOther) AddSync(stack, call.stall, 0);
  } else if (ran && IsSync(call.role) && (&own == &call || own.role != call.role)) {
    // A batch of memory operations may hold only writes.
    if (call.role != kValueWait || exit.bytes > 0) AddSync(stack, call.role, exit.object);
  } else if (ran && exit.object != 0 &&
             (call.role == kMap || call.role == kUnmap || call.role == kAllocate ||
              call.role == kFree)) {
    if (call.role == kMap) scope_.mapped.Add(exit.object, exit.bytes);
    AddAllocation(stack,
                  {.operation = call.role == kMap || call.role == kAllocate ? "allocate" : "free",
                   .time_ns = row.end_ns,
                   .bytes = static_cast<int64_t>(exit.bytes),
                   .address = static_cast<int64_t>(exit.object),
                   .memory = call.role == kMap || call.role == kUnmap ? "mapped" : "device"});
  }
}

void CallAssembler::AddSync(const CallStack& stack, wire::Role role, uint64_t event) {
  const CallStack::Call& call = stack.calls.back();
  syncs_.Add({role,
              call.device,
              event,
              {.start_ns = call.row.start_ns,
               .end_ns = call.row.end_ns,
               .device = scope_.DeviceNumber(call.device),
               .stream = NullIfZero(call.stream),
               .process = scope_.process,
               .thread = call.row.thread,
               .correlation = stack.calls.front().row.correlation,
               .stack = call.row.stack}});
}

void CallAssembler::AddAllocation(const CallStack& stack, store::AllocationRow row) {
  const store::CallRow& own = stack.calls.front().row;
  row.device = scope_.DeviceNumber(stack.calls.back().device);
  row.process = scope_.process;
  row.thread = own.thread;
  row.call = own.name;
  row.correlation = own.correlation;
  row.stack = own.stack;
  if (stack.calls.front().in_allocator) row.allocator = "pytorch";
  scope_.run.sink.Add(row);
}

void CallAssembler::Checkpoint(CallStack& stack) {
  if (!writes_calls()) return;
  for (CallStack::Call& call : stack.calls) {
    if (call.key == 0 && call.row.start_ns < scope_.run.clock.now_ns() - kWriteOpenAfterNs) {
      scope_.run.sink.AddOpen(call.row, call.key);
    }
  }
}

void CallAssembler::Abandon(CallStack& stack) {
  for (const CallStack::Call& call : stack.calls) {
    if (writes_calls()) scope_.run.sink.AddFinal(call.row, call.key);
  }
  stack.calls.clear();
  stack.too_deep = 0;
  stack.next_site = {};
}

void CallAssembler::ReportFault(int64_t now_ns) {
  if (!fault_ || fault_->reported || now_ns < fault_->time_ns + os::kSecondNs) return;
  fault_->reported = true;
  const nvidia::Fault fault = *nvidia::FaultOf(fault_->result);
  const std::vector<std::string> suspects = pending_.UnfinishedKernels(fault_->time_ns);
  std::string message = fmt::format("A kernel was stopped by {}: {} returned {}.", fault.meaning,
                                    CallName(fault_->call), fault.name);
  if (!suspects.empty()) {
    message +=
        fmt::format(" Launched and not finished, first to last: {}.", fmt::join(suspects, "; "));
  } else if (last_kernel_ != nullptr) {
    message += fmt::format(" The last kernel launched before that: {}.", last_kernel_->as_kernel);
  }
  scope_.Count({kError, "gpu_fault", message + " compute-sanitizer can find the line."});
}

}  // namespace wg::record
