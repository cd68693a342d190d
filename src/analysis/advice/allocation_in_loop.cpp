// Memory that is freed and allocated again and again. A free also waits for the whole device.
#include <fmt/core.h>

#include "analysis/advice/flagged_calls.h"
#include "analysis/memory/memory_advice.h"
#include "analysis/memory/memory_summary.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

struct Reuse : ChangeAtCalls {
  using ChangeAtCalls::ChangeAtCalls;
  void EditCall(uint32_t index, const ApiCall&, CallPlan& plan) {
    if (Reach(index)) plan = {plan.gap_ns, 0};
  }
};

// By notable call: the allocations that an earlier free could have served, and those frees.
std::vector<bool> Reusable(const Process& process) {
  std::vector<bool> reusable(process.notable_calls.size());
  std::vector<size_t> frees;
  for (size_t i = 0; i < reusable.size(); ++i) {
    const CallKind kind = process.calls[process.notable_calls[i].call].kind;
    if (kind == CallKind::kFree) frees.push_back(i);
    if (kind != CallKind::kAllocate || frees.empty()) continue;
    reusable[i] = reusable[frees.back()] = true;
    frees.pop_back();
  }
  return reusable;
}

}  // namespace

void AdviseOnAllocations(const AdviceContext& context, std::vector<Advice>& all) {
  const Model& model = context.model;
  FlaggedCalls calls(model), allocations(model), frees(model);
  for (size_t index = 0; index < model.processes.size(); ++index) {
    const Process& process = model.processes[index];
    const std::vector<bool> reusable = Reusable(process);
    for (size_t i = 0; i < reusable.size(); ++i) {
      if (reusable[i]) calls.Add(index, process.notable_calls[i]);
    }
  }
  calls.KeepSteady(context);
  calls.KeepLoops();
  for (const auto& call : calls.all()) {
    (calls.CallOf(call).kind == CallKind::kFree ? frees : allocations)
        .Add(call.process, call.notable);
  }
  if (allocations.count() == 0 || frees.count() == 0 || calls.total_ns() < context.least_ns) return;

  const ApiCall& allocation = allocations.CallOf(allocations.Example());
  const ApiCall& free = frees.CallOf(frees.Example());
  // Python's libraries keep pools, so there the fault is the line that gives memory back.
  const FlaggedCalls& blamed = model.places[free.place].file.ends_with(".py") ? frees : allocations;
  Advice& advice =
      all.emplace_back(blamed.Draft("allocation_in_loop", context.Saving(Reuse(calls))));
  advice.title = "Allocate once, outside the loop";
  advice.evidence =
      fmt::format("{}, such as {}{}, took {}{}. {}, such as {}{}, took {} to get the memory back.",
                  Counted(frees.count(), "free"), model.Text(free.name),
                  model.places[free.place].Phrase(), FormatDuration(frees.total_ns()),
                  free.wait != kNone ? ", which includes waiting for the GPU" : "",
                  Counted(allocations.count(), "allocation"), model.Text(allocation.name),
                  model.places[allocation.place].Phrase(), FormatDuration(allocations.total_ns()));
  advice.fix = fmt::format(
      "Keep the buffers and reuse them, or take them from {}. In PyTorch, do not call "
      "empty_cache() in the loop.",
      context.words().pool);
  // Then the program frees nothing itself: its allocator does, since the GPU is all but full.
  const Retries retries(model.selection);
  if (retries.count < 2 || retries.last.start_ns < context.steady.start_ns) return;
  advice.kind = "allocator_retries";
  advice.title = "Leave the allocator more room";
  advice.evidence = fmt::format(
      "The GPU was so full that the allocator had to free its cache and ask again {}. {}",
      InWords(retries), advice.evidence);
  advice.fix = fmt::format("{} Or lower the peak.", kSegmentsFix);
}

}  // namespace wg::analysis::explain
