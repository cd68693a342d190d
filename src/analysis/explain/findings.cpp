#include "analysis/explain/findings.h"

#include <algorithm>
#include <future>

namespace wg::analysis::explain {
namespace {

constexpr int64_t kLeastSavingNs = 50'000;
constexpr int64_t kLeastSavingPart = 50;  // Of the steady stretch.

struct Both : IdleObserver {
  Both(IdleTally& sums, Steps& loops) : tally(sums), steps(loops) {}
  bool OnIdle(int64_t device, const Idle& idle) override {
    return tally.OnIdle(device, idle) && steps.OnIdle(device, idle);
  }
  void OnCopiesAlone(int64_t device, TimeSpan span) override { tally.OnCopiesAlone(device, span); }
  void OnDevice(int64_t device, TimeSpan span) override {
    tally.OnDevice(device, span);
    steps.OnDevice(device, span);
  }
  IdleTally& tally;
  Steps& steps;
};

}  // namespace

Findings::Findings(const Selection& selection) : model(selection), steps(model) {
  auto replays = std::async([&] {
    recorded = AsRecorded(model);
    replayed = ReplayUnchanged(model, ProfilerCost::kKept);
    const bool has_costs = std::ranges::any_of(model.processes, [](const Process& process) {
      const SpreadCost& cost = process.cost;
      return !process.cuts.empty() || cost.launch_ns + cost.call_ns + cost.graph_node_ns > 0;
    });
    baseline = has_costs ? ReplayUnchanged(model, ProfilerCost::kTakenOut) : replayed;
  });
  // Start-up says little about a long job, so the verdict is about the steps that follow it.
  if (const Steps::Loop* main = steps.Main()) {
    const size_t tasks = main->steps.back().end_task - main->steps[main->warm_up].first_task;
    if (main->steps.size() - main->warm_up >= 2 && 2 * tasks >= main->process->tasks.size()) {
      loop = main;
      idle.steady = main->steady();
    }
  }
  Both both(idle, steps);
  SweepIdle(model, {}, both);
  before = BeforeFirstTask(model);
  after = AfterLastTask(model);
  replays.get();
  advice = Advise(AsCase());
}

Case Findings::AsCase() const {
  int64_t idle_ns = 0;
  for (const auto& [key, sum] : idle.sums) AddTo(idle_ns, sum.total_ns);
  const int64_t steady_ns = Overlap(model.span, idle.steady);
  return {model, baseline, std::max(kLeastSavingNs, steady_ns / kLeastSavingPart), idle_ns};
}

int64_t Findings::profiler_ns() const {
  if (baseline.span.empty()) return kNull;
  int64_t start_up_ns = 0;
  for (const Process& process : model.processes) {
    // A filter may have left the start out.
    if (model.run.start_ns > model.selection.origin_ns()) break;
    start_up_ns = std::max(start_up_ns, process.cost.start_up_ns);
  }
  return std::clamp(Clamped(WideSum{replayed.end_ns} - baseline.end_ns + start_up_ns), int64_t{0},
                    std::max<int64_t>(model.run.length_ns(), 0));
}

int64_t Findings::baseline_ns() const {
  return model.run.empty() ? kNull : model.run.length_ns() - OrElse(profiler_ns(), 0);
}

double Findings::replay_error() const {
  return Ratio(replayed.span.length_ns(), recorded.span.length_ns()) - 1;
}

}  // namespace wg::analysis::explain
