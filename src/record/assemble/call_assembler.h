#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "record/assemble/conditional_launches.h"
#include "record/assemble/correlations.h"
#include "record/assemble/cost_estimate.h"
#include "record/assemble/pending_calls.h"
#include "record/assemble/sync_edges.h"
#include "record/memory/memory_assembler.h"
#include "record/stacks/origin_assembler.h"

namespace wg::record {

// The calls that one thread is in, outermost first.
struct CallStack {
  struct Call {
    store::CallRow row;
    const Name* name;
    wire::Api api;
    wire::Role role;
    uint16_t device;
    uint32_t stream = 0;
    uint64_t key = 0;
    uint32_t caller = 0;
    bool in_allocator = false;
    wire::Role stall = wire::Role::kOther;  // What the graph that it launches waits for.
  };

  uint32_t thread = 0;
  bool is_autograd = false;
  CallSite next_site;
  std::vector<Call> calls;
  uint32_t too_deep = 0;  // Calls beyond the deepest that is kept.
};

// Pairs the two halves of each call, and passes on what the call means.
class CallAssembler {
 public:
  CallAssembler(ProcessScope& scope, Correlations& correlations, PendingCalls& pending,
                ConditionalLaunches& conditionals, CostEstimate& cost, OriginAssembler& origins,
                MemoryAssembler& memory)
      : scope_(scope),
        correlations_(correlations),
        pending_(pending),
        conditionals_(conditionals),
        cost_(cost),
        origins_(origins),
        memory_(memory) {}

  void OnEnter(CallStack& stack, const LaneNames& names, const wire::Enter& enter);
  void OnExit(CallStack& stack, const wire::Exit& exit);
  // These two are about the innermost call.
  void OnTraits(CallStack& stack, const wire::LaunchTraits& traits);
  void OnNodeMemory(const CallStack& stack, const wire::NodeMemory& node);
  void OnDrained(int64_t complete_until_ns) { syncs_.Resolve(complete_until_ns); }

  void Checkpoint(CallStack& stack);
  // The ends of these calls will never come.
  void Abandon(CallStack& stack);
  // Says which kernel a device fault came from, once the results before it have had time to arrive.
  void ReportFault(int64_t now_ns);

 private:
  struct Fault {
    const Name* call;
    int64_t time_ns;
    int32_t result;
    bool reported = false;
  };

  void Interpret(const CallStack& stack, const CallStack::Call& call, const wire::Exit& exit);
  void AddSync(const CallStack& stack, wire::Role role, uint64_t event);
  void AddAllocation(const CallStack& stack, store::AllocationRow row);
  bool writes_calls() const { return scope_.run.settings.api != wire::ApiDetail::kNone; }

  ProcessScope& scope_;
  Correlations& correlations_;
  PendingCalls& pending_;
  ConditionalLaunches& conditionals_;
  CostEstimate& cost_;
  OriginAssembler& origins_;
  MemoryAssembler& memory_;
  SyncEdges syncs_{scope_, pending_.progress()};
  std::optional<Fault> fault_;
  const Name* last_kernel_ = nullptr;  // Before any fault.
};

}  // namespace wg::record
