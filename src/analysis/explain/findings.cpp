#include "analysis/explain/findings.h"

#include <algorithm>
#include <future>

#include "base/error.h"

namespace wg::analysis::explain {
namespace {

// Advice must save this much, and these parts of the steady steps and of the GPU phase.
constexpr int64_t kLeastSavingNs = 50'000;
constexpr int64_t kSteadyPart = 50;
constexpr int64_t kSpanPart = 500;

// Within this the replay's sums of times stay far from overflow.
constexpr int64_t kLongestRunNs = int64_t{1} << 57;

void ReplayWithNoChange(Findings& findings) {
  const Model& model = findings.model;
  if (model.run.length_ns() > kLongestRunNs || model.span.length_ns() > kLongestRunNs) {
    throw Error("{} spans more than four years, so its times cannot be those of one run.",
                model.selection.trace().name());
  }
  findings.recorded = AsRecorded(model);
  findings.replayed = ReplayUnchanged(model, ProfilerCost::kKept);
  const bool has_costs = std::ranges::any_of(model.processes, [](const Process& process) {
    const ProfilerCosts& cost = process.cost;
    return !process.overheads.empty() || cost.launch_ns + cost.call_ns + cost.graph_node_ns > 0;
  });
  findings.baseline =
      has_costs ? ReplayUnchanged(model, ProfilerCost::kTakenOut) : findings.replayed;
}

}  // namespace

Findings::Findings(const Selection& selection)
    : model(selection), replaying(std::async(ReplayWithNoChange, std::ref(*this))), steps(model) {
  // Start-up says little about a long job, so the verdict is about the steps that follow it.
  if (const Steps::Loop* main = steps.Main()) {
    const size_t tasks = main->steps.back().end_task - main->steps[main->warm_up].first_task;
    if (main->steps.size() - main->warm_up >= 2 && 2 * tasks >= main->process->tasks.size()) {
      loop = main;
      idle.steady = main->steady();
    }
  }
  auto advised = std::async([&] {
    replaying.get();
    advice = Advise(ContextForAdvice());
  });
  SweepIdle(model, {}, {&idle, &steps});
  before = BeforeFirstTask(model);
  after = AfterLastTask(model);
  advised.get();
}

AdviceContext Findings::ContextForAdvice() const {
  std::map<int64_t, int64_t> busiest_ns;  // Of a device's streams.
  for (const Process& process : model.processes) {
    for (const Stream& stream : process.streams) {
      busiest_ns[stream.device] = std::max(busiest_ns[stream.device], stream.busy_ns);
    }
  }
  const int64_t span_ns = OrElse(model.span.length_ns(), 0);
  int64_t idle_ns = 0;
  for (const auto& [device, busy_ns] : busiest_ns) idle_ns = std::max(idle_ns, span_ns - busy_ns);
  const int64_t least_ns = std::max(
      {kLeastSavingNs, Overlap(model.span, idle.steady) / kSteadyPart, span_ns / kSpanPart});
  return {model, baseline, idle.steady, least_ns, idle_ns};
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
