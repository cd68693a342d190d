// The parts of one process's replay: its plans, its profiler's cost, its steps' time and its
// devices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "model/job/model.h"
#include "model/replay/focus.h"
#include "model/replay/plans.h"

namespace wg::model::detail {

inline CallPlan PlanOf(const Process& process, const ApiCall& call, const Task* first_task) {
  CallPlan plan{process.GapBefore(call), call.duration_ns(), call.wait != kNone, call.blocking};
  if (plan.blocking) {
    plan.own_ns = call.end_ns - first_task->end_ns;
  } else if (plan.waits) {
    plan.own_ns = call.end_ns - std::max(call.start_ns, process.waits[call.wait].until_ns);
    plan.gap_ns -= process.waits[call.wait].before_call_ns;
    if (call.queue_full) plan.own_ns = std::min(plan.own_ns, process.typical.launch_ns);
  }
  return plan;
}

// Takes the profiler's cost out of a process's calls, which must come in order.
class CostRemover {
 public:
  explicit CostRemover(const Process& process)
      : process_(process),
        overhead_(process.overheads.begin()),
        window_(process.cost.detail_windows.begin()) {}

  void TakeOut(uint32_t index, const ApiCall& call, CallPlan& plan) {
    const ProfilerCosts& cost = process_.cost;
    CallOverhead overhead{};
    if (overhead_ != process_.overheads.end() && overhead_->call == index) overhead = *overhead_++;
    const int64_t detail_ns = HasDetail(call) ? cost.detail_ns : 0;
    const int64_t own_ns = std::max<int64_t>(plan.own_ns, 0);
    const int64_t spread_ns =
        cost.call_ns + detail_ns + (call.kind == CallKind::kLaunch ? cost.launch_ns : 0);
    const int64_t inside_ns = std::min(spread_ns, own_ns / 2);
    plan.own_ns -= std::min(own_ns, inside_ns + overhead.own_ns);
    // Operators are not spread evenly, so what a short gap cannot have held was in longer ones.
    const int64_t gap_ns = plan.gap_ns - (spread_ns - inside_ns) - overhead.gap_ns - owed_ns_;
    owed_ns_ = std::clamp<int64_t>(-gap_ns, 0, std::min(owed_ns_ + detail_ns, 256 * detail_ns));
    plan.gap_ns = std::max<int64_t>(gap_ns, 0);
  }

 private:
  bool HasDetail(const ApiCall& call) {
    const std::vector<TimeSpan>& windows = process_.cost.detail_windows;
    while (window_ != windows.end() && window_->end_ns <= call.start_ns) ++window_;
    return windows.empty() || (window_ != windows.end() && window_->start_ns <= call.start_ns);
  }

  const Process& process_;
  std::vector<CallOverhead>::const_iterator overhead_;
  std::vector<TimeSpan>::const_iterator window_;
  int64_t owed_ns_ = 0;
};

// Adds up how long some runs of steps take in a replay.
class StepTimer {
 public:
  explicit StepTimer(std::span<const StepRun> runs) : runs_(runs) {}

  // `busy_until_ns` is the replayed end of all the work so far.
  void OnCall(const ApiCall& call, int64_t busy_until_ns) {
    while (!runs_.empty() && call.start_ns > runs_.front().last_launch_ns) {
      if (since_ns_ != kNull) tail_ = {busy_until_ns, runs_.front().end_ns};
      Stop(busy_until_ns);
      runs_ = runs_.subspan(1);
    }
  }
  void OnTask(const Task& task, TimeSpan replayed, int64_t busy_until_ns) {
    // Of the gap after the last task too, as much counts as lay within the steps.
    if (tail_.recorded_end_ns != kNull) {
      const int64_t beyond_ns =
          std::max<int64_t>(task.start_ns - std::exchange(tail_.recorded_end_ns, kNull), 0);
      total_ns += std::max<int64_t>(replayed.start_ns - beyond_ns - tail_.counted_until_ns, 0);
    }
    if (runs_.empty() || task.call_start_ns < runs_.front().first_launch_ns) return;
    work_ns += replayed.end_ns - replayed.start_ns;
    if (since_ns_ != kNull) return;
    // Of the gap before the first task, only as much counts as lay within the steps.
    const int64_t lead_ns = std::max<int64_t>(task.start_ns - runs_.front().start_ns, 0);
    since_ns_ = std::max(busy_until_ns, replayed.start_ns - lead_ns);
  }
  void Stop(int64_t time_ns) {
    if (since_ns_ != kNull) total_ns += time_ns - std::exchange(since_ns_, kNull);
  }

  WideSum total_ns = 0;
  WideSum work_ns = 0;

 private:
  std::span<const StepRun> runs_;
  int64_t since_ns_ = kNull;
  struct Tail {
    int64_t counted_until_ns = 0, recorded_end_ns = kNull;
  } tail_;
};

class Devices {
 public:
  Devices(const Process& process, ProfilerCost cost)
      : process_(process),
        node_cost_ns_(cost == ProfilerCost::kKept ? 0 : process.cost.graph_node_ns),
        gap_cost_ns_(cost == ProfilerCost::kKept ? 0 : process.cost.task_gap_ns),
        streams_(process.streams.size()),
        slots_(process.slots),
        edge_(process.edges.begin()) {
    if (process.called_tasks > 0) streams_[process.tasks[0].stream].end_ns = process.busy_until_ns;
    if (!process.began_earlier) return;
    for (Lane& lane : streams_) lane.end_ns = process.busy_until_ns;
  }

  std::span<const Edge> edges_to_come() const { return {edge_, process_.edges.end()}; }

  int64_t Awaited(const Wait& wait) const {
    int64_t end_ns = -kNever;
    for (uint32_t i = 0; i < wait.count; ++i) {
      end_ns = std::max(end_ns, slots_[process_.awaited[wait.first + i]]);
    }
    return end_ns;
  }

  TaskPlan PlanOf(const ApiCall& call, const CallPlan& own, const Task& task) const {
    const TypicalTimes& typical = process_.typical;
    const Lane& lane = streams_[task.stream];
    const auto kind = static_cast<size_t>(task.kind);
    TaskPlan plan{own.own_ns + typical.latency_ns[kind],
                  task.in_graph ? typical.graph_turnaround_ns
                                : typical.turnaround_ns[static_cast<size_t>(lane.last_kind)][kind],
                  task.duration_ns()};
    if (call.blocking) {
      // Staging is part of the call, unless it was hidden behind earlier work.
      const bool queued = lane.recorded_end_ns > call.start_ns || task.has_edges;
      plan.lead_ns =
          queued ? typical.launch_ns : std::max<int64_t>(0, task.start_ns - call.start_ns);
    } else if (task.start_ns < call.end_ns) {
      // The rest of the call came after it had handed the task over.
      plan.lead_ns = std::max<int64_t>(0, own.own_ns - (call.end_ns - task.start_ns));
    }
    // A stream's tasks may overlap, as a graph's branches do.
    if (task.start_ns < lane.recorded_end_ns) {
      plan.turnaround_ns = task.start_ns - lane.recorded_end_ns;
    }
    if (!task.in_graph && plan.turnaround_ns > 0)
      plan.turnaround_ns -= std::min(gap_cost_ns_, plan.turnaround_ns / 2);
    if (task.stalled) {
      // A host function or a prefetch takes its time once the stream gets to it. A value comes
      // when it comes.
      const Stall& stall = process_.StallOf(task);
      if (stall.cause != Cause::kValueWait) {
        plan.lead_ns = std::max<int64_t>(own.own_ns, 0) + stall.duration_ns;
        plan.turnaround_ns = stall.duration_ns;
      } else {
        plan.lead_ns = task.start_ns - call.start_ns;
      }
    }
    if (task.in_graph) plan.duration_ns -= std::min(node_cost_ns_, plan.duration_ns);
    return plan;
  }

  // Returns its end.
  [[gnu::always_inline]] int64_t Run(uint32_t index, const Task& task, const TaskPlan& plan,
                                     int64_t call_ns) {
    Lane& lane = streams_[task.stream];
    if (plan.dropped && !task.has_edges) {
      if (task.slot != kNone) slots_[task.slot] = lane.end_ns;
      return call_ns;
    }
    int64_t start_ns = call_ns + plan.lead_ns;
    for (; task.has_edges && edge_ != process_.edges.end() && edge_->task == index; ++edge_) {
      const int64_t delay_ns =
          edge_->overlap_ns > 0 ? -edge_->overlap_ns : std::max<int64_t>(plan.turnaround_ns, 0);
      start_ns = std::max(start_ns, slots_[process_.tasks[edge_->after].slot] + delay_ns);
    }
    // On its own engine an upload does not wait for the stream, nor the stream for a download.
    const bool uploads = task.kind == TaskKind::kUpload;
    if (!plan.own_engine || !uploads)
      start_ns = std::max(start_ns, lane.end_ns + plan.turnaround_ns);
    if (plan.own_engine) {
      const auto engine =
          engines_.try_emplace({process_.streams[task.stream].device, uploads}, start_ns).first;
      start_ns = std::max(start_ns, engine->second);
      engine->second = start_ns + plan.duration_ns;
    }
    const int64_t end_ns = std::min(start_ns + plan.duration_ns, kHorizonNs);
    if (!plan.own_engine || uploads) lane.end_ns = std::max(lane.end_ns, end_ns);
    lane.recorded_end_ns = std::max(lane.recorded_end_ns, task.end_ns);
    recorded_end_ns = std::max(recorded_end_ns, task.end_ns);
    lane.last_kind = task.kind;
    if (task.slot != kNone) slots_[task.slot] = std::max(lane.end_ns, end_ns);
    span = {std::min(span.start_ns, start_ns), std::max(span.end_ns, end_ns)};
    return end_ns;
  }

  // The task that a stream ran last has turned out to wait for other ranks.
  void Prolong(const Task& task, int64_t end_ns) {
    Lane& lane = streams_[task.stream];
    lane.end_ns = std::max(lane.end_ns, end_ns);
    if (task.slot != kNone) slots_[task.slot] = lane.end_ns;
    span.end_ns = std::max(span.end_ns, end_ns);
  }

  static constexpr int64_t kHorizonNs = store::kMaxTimeNs;
  TimeSpan span;
  int64_t recorded_end_ns = -store::kMaxTimeNs;  // Of the tasks so far.

 private:
  struct Lane {
    int64_t end_ns = -store::kMaxTimeNs;
    int64_t recorded_end_ns = -store::kMaxTimeNs;
    TaskKind last_kind = TaskKind::kKernel;
  };

  const Process& process_;
  int64_t node_cost_ns_, gap_cost_ns_;
  std::vector<Lane> streams_;
  std::vector<int64_t> slots_;
  std::vector<Edge>::const_iterator edge_;
  std::map<std::pair<int64_t, bool>, int64_t> engines_;  // When each is free.
};

}  // namespace wg::model::detail
