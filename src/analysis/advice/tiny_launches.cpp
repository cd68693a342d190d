// Runs of launches that the host issues more slowly than the device works them off.
#include <fmt/core.h>

#include <map>
#include <set>

#include "analysis/advice/flagged_calls.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

constexpr uint32_t kShortestRun = 4;
constexpr double kFewestLaunches = 20;
constexpr int64_t kTinyNs = 10'000;     // About what a launch call takes.
constexpr int64_t kPromptNs = 200'000;  // A task that starts later than this had a queue before it.
// Between the nodes of a graph that is not traced, as examples/slow_and_fixed/tiny_launches.cu
// gives it on an H200. A trace without graphs cannot show it.
constexpr int64_t kNodeTurnaroundNs = 300;

struct Run {
  uint32_t first_call;
  uint32_t end_call;
  bool all_tiny;  // On average.
};

// Whether XLA runs several small programs a step, as it does for each operation outside jax.jit.
bool RunsJaxEagerly(const AdviceContext& context, const Process& process) {
  constexpr int64_t kFewestPrograms = 4;
  int64_t programs = 0;
  for (const auto& [thread, ranges] : process.host.ranges) {
    for (const HostActivity::Range& range : ranges) {
      programs += context.model.Text(range.label).starts_with("XlaModule:") &&
                  context.IsSteady(process, range.start_ns);
    }
  }
  const int64_t steps = context.loop != nullptr ? context.loop->steady_steps : 100;
  return process.Weighted(programs) >= kFewestPrograms * steps;
}

// A graph cannot hold a wait, an allocation or the host's own work. Between XLA's programs lie its
// own host functions, the uploads of constants, and a longer dispatch.
std::vector<Run> FindRuns(const Process& process, bool of_jax) {
  const int64_t longest_gap_ns = of_jax ? kLongestXlaDispatchNs : process.typical.long_gap_ns;
  std::vector<Run> runs;
  NotableCall from{0, 0, 0};
  const auto end_run = [&](const NotableCall& to) {
    if (to.call >= from.call + kShortestRun &&
        to.kernels_before >= from.kernels_before + kShortestRun) {
      WideSum device_ns = 0;
      for (uint32_t i = from.first_task; i < to.first_task; ++i) {
        device_ns += process.tasks[i].duration_ns();
      }
      runs.push_back({from.call, to.call, device_ns < kTinyNs * (to.first_task - from.first_task)});
    }
  };
  for (const NotableCall& notable : process.notable_calls) {
    const ApiCall& call = process.calls[notable.call];
    const bool fits = (call.kind == CallKind::kCopy && call.asynchronous && !call.blocking) ||
                      call.kind == CallKind::kLaunch || call.kind == CallKind::kRecord ||
                      call.kind == CallKind::kStreamWait ||
                      (of_jax && (call.kind == CallKind::kHostFunction || call.asynchronous));
    if (fits && process.GapBefore(call) <= longest_gap_ns) continue;
    end_run(notable);
    from = notable;
    from.call += !fits;
    while (from.first_task < process.called_tasks &&
           process.tasks[from.first_task].call < from.call) {
      ++from.first_task;
    }
  }
  end_run({static_cast<uint32_t>(process.calls.size()), process.called_tasks, process.kernels});
  return runs;
}

struct Totals {
  double launches = 0;
  double host_ns = 0;
  double device_ns = 0;
  std::vector<double> by_place;
  // The longest run.
  uint32_t calls = 0;
  const Process* process = nullptr;
  Run run{};
  bool of_jax = false;
};

class UseGraphs {
 public:
  UseGraphs(const AdviceContext& context, Totals& totals) : context_(context), totals_(totals) {}

  void Begin(size_t index) {
    process_ = &context_.model.processes[index];
    of_jax_ = RunsJaxEagerly(context_, *process_);
    runs_ = FindRuns(*process_, of_jax_);
  }

  void EditCall(uint32_t index, const ApiCall& call, CallPlan& plan) {
    if (next_ < runs_.size() && index >= runs_[next_].end_call) ++next_;
    inside_ = next_ < runs_.size() && index >= runs_[next_].first_call &&
              context_.IsSteady(*process_, call.start_ns) && IsTiny(index, plan);
    if (!inside_) return;
    const Run& run = runs_[next_];
    const bool first = index == run.first_call;
    totals_.host_ns +=
        process_->weight * static_cast<double>(plan.own_ns + (first ? 0 : plan.gap_ns));
    plan = first ? CallPlan{plan.gap_ns, process_->typical.launch_ns} : CallPlan{0, 0};
    if (call.place >= totals_.by_place.size()) totals_.by_place.resize(call.place + 1);
    const bool is_line = context_.model.places[call.place].kind == Place::Kind::kCode;
    totals_.by_place[call.place] += process_->weight * (is_line || !of_jax_ ? 1 : 1e-3);
    if (run.end_call - run.first_call > totals_.calls) {
      totals_.calls = run.end_call - run.first_call;
      totals_.process = process_;
      totals_.run = run;
      totals_.of_jax = of_jax_;
    }
  }

  void EditTask(uint32_t index, const Task& task, TaskPlan& plan) {
    next_task_ = index + 1;
    if (!inside_) return;
    totals_.launches += process_->weight;
    totals_.device_ns += process_->weight * static_cast<double>(plan.duration_ns);
    if (task.kind != TaskKind::kKernel) return;
    plan.turnaround_ns = std::min(plan.turnaround_ns, kNodeTurnaroundNs);
  }

 private:
  // A graph would also spare the host the launches of long kernels, and of those that queue behind
  // them. But the device does not wait for these, so they are not what is wrong.
  bool IsTiny(uint32_t call, const CallPlan& plan) const {
    if (next_task_ >= process_->called_tasks) return runs_[next_].all_tiny;
    const Task& task = process_->tasks[next_task_];
    const bool starved = task.start_ns - task.call_start_ns < kPromptNs;
    if (!starved && !runs_[next_].all_tiny) return false;
    if (task.call != call) return true;
    return !task.in_graph && task.kind != TaskKind::kGraph &&
           task.duration_ns() < std::max(kTinyNs, std::min(plan.gap_ns + plan.own_ns, 4 * kTinyNs));
  }

  const AdviceContext& context_;
  Totals& totals_;
  const Process* process_ = nullptr;
  std::vector<Run> runs_;
  size_t next_ = 0;
  uint32_t next_task_ = 0;
  bool inside_ = false;
  bool of_jax_ = false;
};

// The places at which most steps wait for the GPU with much of their work on either side. A wait
// at a step's start or end can stay outside the graph.
std::vector<PlaceId> WaitsWithinSteps(const AdviceContext& context) {
  constexpr size_t kProbedSteps = 32;
  const Steps::Loop* loop = context.loop;
  if (loop == nullptr) return {};
  std::map<PlaceId, size_t> votes;
  size_t probes = 0;
  for (const Process& process : context.model.processes) {
    if (process.number != loop->process || process.called_tasks == 0) continue;
    const auto called = process.called();
    const auto step_from = [&](int64_t time_ns) {
      return loop->steps.PartitionPoint([&](const Step& step) { return step.launch_ns < time_ns; });
    };
    const size_t first = std::max(loop->warm_up, step_from(called.front().call_start_ns));
    const size_t end = step_from(called.back().call_start_ns);
    for (size_t i = first; i < end; i += (end - first) / kProbedSteps + 1, ++probes) {
      const Step step = loop->steps[i];
      const int64_t margin = std::max<int64_t>(kShortestRun, step.launches / 10);
      const int64_t start =
          std::ranges::lower_bound(called, step.launch_ns, {}, &Task::call_start_ns) -
          called.begin();
      std::set<PlaceId> places;
      auto notable = std::ranges::lower_bound(process.notable_calls, start + margin, {},
                                              &NotableCall::first_task);
      for (; notable != process.notable_calls.end() &&
             notable->first_task + margin <= start + step.launches;
           ++notable) {
        const ApiCall& call = process.calls[notable->call];
        if (call.is_sync() || (call.kind == CallKind::kCopy && call.blocking)) {
          places.insert(call.place);
        }
      }
      for (const PlaceId place : places) ++votes[place];
    }
  }
  std::vector<PlaceId> places;
  for (const auto& [place, count] : votes) {
    if (2 * count > probes) places.push_back(place);
  }
  return places;
}

}  // namespace

void AdviseOnTinyLaunches(const AdviceContext& context, std::vector<Advice>& all) {
  if (context.idle_ns < context.least_ns) return;
  const Model& model = context.model;
  Totals totals;
  const int64_t saving_ns = context.Saving(UseGraphs(context, totals));
  if (totals.launches < kFewestLaunches || totals.process == nullptr) return;
  const Process& process = *totals.process;
  const ApiCall& first = process.calls[totals.run.first_call];
  const auto place = std::ranges::max_element(totals.by_place) - totals.by_place.begin();
  const auto task = std::ranges::lower_bound(process.tasks, totals.run.first_call, {}, &Task::call);
  all.push_back(
      {.kind = "tiny_launches",
       .title = "Replace the many small launches with a graph",
       .evidence =
           fmt::format("{} ran for {} each on average, and the host needed {} to issue each.",
                       Counted(std::llround(totals.launches), "launch", "launches"),
                       FormatDuration(static_cast<int64_t>(totals.device_ns / totals.launches)),
                       FormatDuration(static_cast<int64_t>(totals.host_ns / totals.launches))),
       .fix = fmt::format("Capture the loop's body in {} and launch that, or fuse the kernels.{}",
                          context.words().graph, context.words().graph_in_pytorch),
       .saving_ns = saving_ns,
       .place = model.places[static_cast<PlaceId>(place)],
       .count = std::llround(totals.launches),
       .instance = {first.start_ns, process.calls[totals.run.end_call - 1].end_ns},
       .device = process.streams[task->stream].device,
       .process = process.number,
       .thread = process.threads[first.thread].id});
  if (totals.of_jax) {
    all.back().title = "Compile the many small operations as one";
    all.back().fix = "Put jax.jit around the whole step, so that XLA runs it as one program.";
  }
  const std::vector<PlaceId> waits = WaitsWithinSteps(context);
  if (waits.empty()) return;
  Advice& advice = all.back();
  for (const PlaceId wait : waits) advice.prevented_at.push_back(model.places[wait].text);
  advice.fix +=
      fmt::format(" First remove the sync{} from the middle of each step: a graph cannot hold one.",
                  model.places[waits[0]].Phrase());
}

}  // namespace wg::analysis::explain
