// All that is worked out about a run, before any of it is put into words. Steps, idle time and
// kernel times are exact at any size. Only the replays of a large job run on a sample.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/advice/advice.h"
#include "model/job/idle_totals.h"
#include "model/replay/sample.h"

namespace wg::analysis::explain {

// The kernels that a what-if is about.
struct KernelChoice {
  std::vector<bool> names;  // By text id.
  int64_t launches = 0;
  int64_t kernel_ns = 0;
};

class Findings : IdleObserver {
 public:
  Findings(const Selection& selection, const ModelLimits& limits,
           std::vector<KernelChoice> kernel_choices = {});

  // The one that is replayed.
  const Model& model() const { return sample ? sample->model : *replayed_job().whole(); }
  const Job& replayed_job() const { return part_ ? *part_ : job; }
  bool is_of_span() const { return (selection.kinds() & kByTime) != 0; }
  AdviceContext ContextForAdvice() const;

  // Of the run, and of the GPU phase from the first task to the last.
  int64_t observed_ns() const { return Elapsed(unobserved.total_ns(), run.length_ns()); }
  int64_t observed_span_ns() const { return Elapsed(unobserved.span_ns, span.length_ns()); }
  // The same without the profiler's cost: what savings are shares of.
  int64_t baseline_ns() const;
  int64_t baseline_span_ns() const { return Elapsed(unobserved.span_ns, SpanOf(baseline)); }
  int64_t profiler_ns() const;
  // Work that a filter's span cuts is replayed whole. This much of the replay lies beyond the span.
  int64_t overhang_ns() const;
  // The length of the GPU phase in a replay.
  int64_t SpanOf(const Replayed& replay) const;
  // How far the unchanged replay's span is from the recorded one, as a share of that.
  double replay_error() const;

  // Of the counted steps of `loop`, or else of the GPU phase after autotuning.
  int64_t observed_steady_ns() const;
  // The rest are null with no `loop`. What profiling added to a step, and the mean step without it.
  int64_t StepCostNs() const {
    return Mean(steady_cost_ns, loop != nullptr ? loop->counted_steps : 0);
  }
  int64_t MeanStepNs() const;
  // A saving in the steady steps, for one of them.
  int64_t PerStep(int64_t saving_ns) const;

  Selection selection;
  // All of the run on all devices, whatever the filter: steps and the causes of gaps need that.
  Job job;
  TimeSpan run, span;  // Within the filter.
  std::optional<wg::model::Sample> sample;
  Replayed recorded, replayed, baseline;
  std::vector<Replayed> baselines;  // Of each process.
  Steps steps;
  const Steps::Loop* loop = nullptr;  // If the verdict is about its steady steps.
  Focus focus;
  // What profiling added to the counted steps, and how much of that was on the device.
  int64_t steady_cost_ns = 0, steady_work_cost_ns = 0;
  IdleTotals idle;
  std::vector<Idle> before, after;
  std::vector<double> steady_kernel_ns;  // By name.
  std::vector<KernelChoice> choices;
  CommunicationTotals communication;

  // Means over the devices.
  struct Unobserved {
    int64_t before_ns = 0, between_ns = 0, after_ns = 0;  // A device's own work.
    int64_t span_ns = 0, warm_up_ns = 0, steady_ns = 0;   // Within these.

    int64_t total_ns() const { return before_ns + between_ns + after_ns; }
  } unobserved;

  std::vector<Advice> advice;
  int64_t compiling_at_start_ns = 0;  // If that is much of the GPU phase.

 private:
  void OnModel(const Model& stretch) override;
  bool OnIdle(int64_t device, const Idle& piece) override;
  void ChooseFocus();
  SavingLimits LimitsOfSavings() const;
  void MeasureUnobserved();
  void JoinRanks(Model& to_replay, const ModelLimits& limits);
  void ReplayWithNoChange();

  // What is replayed under a filter by time or device: the span, in the processes of the devices.
  std::optional<Job> part_;
  int64_t steps_in_a_row_ = 0;  // Of `loop`, and of the processes that ran before or after it.
  bool has_first_task_ = false;
  WideSum unobserved_before_steady_ns_ = 0;
};

struct Verdict {
  std::string_view bound;
  std::string headline;  // One sentence.
  std::string text;      // That and a few more.
  double busy_share = store::kNullReal;
  double baseline_busy_share = store::kNullReal;  // Without the profiler's cost.
};

Verdict VerdictOf(const Findings& findings);

}  // namespace wg::analysis::explain
