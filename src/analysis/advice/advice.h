// A piece of advice is one file in advice/ and one line in the list below. It looks for its pattern
// in the model, and replays the model with the fix made to learn what that is worth.
// The model may be a sample. Savings are then scaled already; scale other sums by Process::weight.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/advice/api_words.h"
#include "analysis/model_names.h"
#include "analysis/ranks/communication_totals.h"
#include "model/replay/replay.h"
#include "model/steps/steps.h"

namespace wg::analysis::explain {

// Outside jax.jit, host time of up to this much between two operations is JAX's own.
inline constexpr int64_t kLongestXlaDispatchNs = 1'000'000;

struct Advice {
  std::string_view kind;
  bool on_host = true;
  std::string title;  // Without the place.
  std::string evidence;
  std::string fix;
  int64_t saving_ns = kNull;  // Null if it cannot be predicted.
  Place place;
  bool before_place = false;  // The place is that of the next call.
  int64_t count = kNull;
  // One instance, as an example.
  TimeSpan instance{kNull, kNull};
  int64_t device = kNull;
  int64_t process = kNull;
  int64_t thread = kNull;
  std::string kernel;
  // Where in a model: the nn.Module, and the line of a library's Python, as "path:line".
  std::string module, library_line;
  std::string_view host_doing;  // What the host was doing, if that has a name: "compiling".
  // It is about start-up or the like. It ranks after all others, and saves nothing in a step.
  bool outside_steps = false;
  bool only_once = false;  // Of those: it is no fault, but a cost that every run pays.
  std::vector<std::string_view> explains;  // Kinds of advice that would treat its symptoms.
  bool shortens_copies = false;  // So it can save more than the idle time, though `on_host`.
  int64_t stalled_ns = 0;        // How long kernels in focus ran with nothing to compute on.
  std::vector<std::string> prevented_at;  // The places of syncs that must go before it can work.
  int64_t only_process = kNull;           // If the fault is in one process of many.
  // For a straggler: what the verdict says of it, and whether its input pipeline is the cause.
  std::string finding;
  bool is_input = false;
  // For advice that saves memory: how much, a leak's growth, and what the job would then need.
  struct Memory {
    int64_t bytes = kNull, step_bytes = kNull, failing_step = kNull, peak_bytes = kNull;
  } memory;
};

struct AdviceContext {
  // Both are null if the trace has no calls.
  struct Savings {
    int64_t steady_ns = kNull;  // In the steady steps. With no loop, in the run after autotuning.
    int64_t run_ns = kNull;
  };

  template <class Change>
  Savings SavingsOf(const Change& change) const {
    if (baseline.span.empty()) return {};
    return Compare(ReplayEach(model, ProfilerCost::kTakenOut, change, focus));
  }
  template <class Change>
  int64_t Saving(const Change& change) const {
    return SavingsOf(change).steady_ns;
  }
  // If each kernel with a `chosen` name, by its text id, took `factor` times as long. An
  // autotuner's trials stay as they are.
  Savings SavingsOnKernels(const std::vector<bool>& chosen, double factor) const;
  int64_t SavingOnKernels(const std::vector<bool>& chosen, double factor) const {
    return SavingsOnKernels(chosen, factor).steady_ns;
  }
  // Sets the saving of advice that may also be about start-up: if the steps gain too little and
  // the rest of the run gains much, it marks the advice as `outside_steps`.
  void SetSaving(Savings savings, Advice& advice) const;
  // Of a replay with a change, against the baseline.
  Savings Compare(const std::vector<Replayed>& changed) const;

  // Whether a call that began then is in the steady part of the run.
  bool IsSteady(const Process& process, int64_t call_ns) const {
    return focus.Spans(process.number, call_ns);
  }
  // Whether it is between the whole steps of two capture windows.
  bool IsInCutStep(const Process& process, int64_t call_ns) const {
    return Focus::IsCut(focus.Of(process.number), call_ns);
  }
  bool IsTrial(const Process& process, const Task& task) const {
    return tuning.IsTrial(process.number, task.call_start_ns);
  }

  // Points `advice` at the longest launch of a kernel, best a steady one, and returns how long all
  // of them took. An autotuner's trials do not count.
  int64_t PointAtKernel(std::string_view name, Advice& advice) const;
  std::vector<bool> KernelsNamed(std::string_view name) const;
  // Whether any name in the trace begins so, as a framework's ranges do.
  bool HasName(std::string_view prefix) const;
  // As the kernel does with which an autotuner flushes the cache.
  bool RunsOnlyInTrials(std::string_view name) const;
  const ApiWords& words() const { return WordsFor(model.selection.trace()); }

  const Model& model;
  Replayed baseline;
  TimeSpan steady;  // The steps after warm-up, or all of time.
  // How much was observed of the GPU phase, and of its steady part.
  int64_t span_ns;
  int64_t steady_ns;
  int64_t least_ns;  // A smaller saving is not reported.
  int64_t idle_ns;   // No device was idle for longer, so the host can save no more.

  const std::vector<Replayed>& baselines;  // As Model::processes.
  const Focus& focus;
  const Tuning& tuning;
  const Steps::Loop* loop;  // Nullptr unless the verdict is about its steps.
  const CommunicationTotals& communication;
};

using Adviser = void (*)(const AdviceContext&, std::vector<Advice>&);

void AdviseOnStragglers(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnCommunication(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnSyncs(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnPageableCopies(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnCopyOverlap(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnAllocations(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnTinyLaunches(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnLongGaps(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnOperators(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnSmallGrids(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnKernelBounds(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnHotLines(const AdviceContext& context, std::vector<Advice>& all);
void AdviseOnPageFaults(const AdviceContext& context, std::vector<Advice>& all);

// Of two with the same saving, the earlier ranks first.
inline constexpr std::array kAdvisers = {
    AdviseOnAllocations,   AdviseOnPageableCopies, AdviseOnSyncs,      AdviseOnLongGaps,
    AdviseOnCopyOverlap,   AdviseOnTinyLaunches,   AdviseOnOperators,  AdviseOnSmallGrids,
    AdviseOnKernelBounds,  AdviseOnHotLines,       AdviseOnPageFaults, AdviseOnStragglers,
    AdviseOnCommunication,
};

// What all the advisers find.
std::vector<Advice> Advise(const AdviceContext& context);

// The time that savings in the steady part can come from.
struct SavingLimits {
  int64_t idle_ns;
  int64_t copying_ns;  // With no kernel running.
};

// Keeps the advice that saves enough, best first.
void Rank(const AdviceContext& context, SavingLimits limits, std::vector<Advice>& all);

}  // namespace wg::analysis::explain
