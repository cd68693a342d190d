// The replay of one process, which can stop where it needs another rank and go on later.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

#include "model/replay/parts.h"
#include "model/replay/rendezvous.h"

namespace wg::model::detail {

// A collective's end is left open until something depends on it: the host and other streams go on
// meanwhile, and the other side may be waiting for them.
class OpenCollectives {
 public:
  OpenCollectives(const Process& process, Devices& devices, std::vector<int64_t>& threads,
                  Rendezvous& ranks)
      : process_(process), devices_(devices), threads_(threads), ranks_(ranks) {}

  bool empty() const { return open_.empty(); }

  // Takes the links of one task or call off the front of `rest`.
  void Begin(std::span<const RankLink>& rest, bool on_host, int64_t start_ns, int64_t duration_ns) {
    size_t count = 0;
    for (; count < rest.size() && rest[count].index == rest[0].index; ++count)
      ranks_.Arrive(rest[count], start_ns);
    if (rest[0].meeting != kNone) {
      const Task* task = on_host ? nullptr : &process_.tasks[rest[0].index];
      open_.push_back({rest.first(count), task, start_ns, duration_ns});
    }
    rest = rest.subspan(count);
  }

  // These return false if the process must stop.
  bool CloseBefore(const ApiCall& call) {
    return Close([&](const Task& task) {
      if (call.wait == kNone) return false;
      const Wait& wait = process_.waits[call.wait];
      return std::ranges::count(std::span(process_.awaited).subspan(wait.first, wait.count),
                                task.slot) > 0;
    });
  }
  bool CloseBefore(uint32_t index) {
    const Task& next = process_.tasks[index];
    const auto is_own = [&](const Edge& edge) { return edge.task == index; };
    return Close([&](const Task& task) {
      const auto follows = [&](const Edge& edge) { return &process_.tasks[edge.after] == &task; };
      return task.stream == next.stream ||
             (next.has_edges &&
              std::ranges::any_of(devices_.edges_to_come() | std::views::take_while(is_own),
                                  follows));
    });
  }
  bool CloseAll() {
    return Close([](const Task&) { return true; });
  }

 private:
  struct Open {
    std::span<const RankLink> links;
    const Task* task;  // nullptr for a call of MPI.
    int64_t start_ns, duration_ns;
  };

  template <class IsNeeded>
  bool Close(IsNeeded is_needed) {
    // More than this are open only if their streams are never used again.
    constexpr size_t kMostOpen = 64;
    for (size_t i = 0; i < open_.size();) {
      const Open& open = open_[i];
      if (open.task != nullptr && open_.size() <= kMostOpen && !is_needed(*open.task)) {
        ++i;
        continue;
      }
      int64_t ready_ns = open.start_ns;
      for (const RankLink& link : open.links) {
        const int64_t all_came_ns = link.waits ? ranks_.ReadyAt(link) : ready_ns;
        if (all_came_ns == kNull) return false;
        ready_ns = std::max(ready_ns, all_came_ns);
      }
      const int64_t end_ns =
          std::min(Clamped(WideSum{ready_ns} + open.duration_ns), Devices::kHorizonNs);
      if (open.task == nullptr) {
        threads_[process_.calls[open.links[0].index].thread] = end_ns;
      } else {
        devices_.Prolong(*open.task, end_ns);
      }
      open_.erase(open_.begin() + static_cast<ptrdiff_t>(i));
    }
    return true;
  }

  const Process& process_;
  Devices& devices_;
  std::vector<int64_t>& threads_;
  Rendezvous& ranks_;
  std::vector<Open> open_;
};

template <class Change>
class ProcessReplay {
 public:
  ProcessReplay(const Model& model, size_t index, ProfilerCost cost, Change change,
                const Focus& focus, Rendezvous& ranks)
      : process_(model.processes[index]),
        cost_(cost),
        change_(std::move(change)),
        devices_(process_, cost),
        threads_(process_.threads.size(), -store::kMaxTimeNs),
        remover_(process_),
        timer_(focus.Of(process_.number)),
        open_(process_, devices_, threads_, ranks),
        task_links_(process_.task_links),
        call_links_(process_.call_links) {
    if constexpr (requires { &Change::Begin; }) change_.Begin(index);
  }
  ProcessReplay(const ProcessReplay&) = delete;

  // Returns whether it has come to the end.
  bool Advance() {
    for (; index_ < process_.calls.size(); ++index_) {
      const ApiCall& call = process_.calls[index_];
      if (!is_in_call_) {
        if (!open_.empty() && !open_.CloseBefore(call)) return false;
        Enter(call);
      }
      for (; next_ < process_.called_tasks && process_.tasks[next_].call == index_; ++next_) {
        if (!open_.empty() && !open_.CloseBefore(next_)) {
          is_in_call_ = true;
          return false;
        }
        Launch(call, process_.tasks[next_]);
      }
      is_in_call_ = false;
      int64_t& now_ns = threads_[call.thread];
      if (IsNext(call_links_, index_)) open_.Begin(call_links_, true, now_ns, returns_ns_ - now_ns);
      now_ns = std::min(returns_ns_, Devices::kHorizonNs);
    }
    return open_.CloseAll();
  }

  Replayed Finish() {
    Replayed replayed{devices_.span, devices_.span.end_ns};
    for (size_t i = 0; i < threads_.size(); ++i) {
      if (process_.threads[i].uses_gpu) replayed.end_ns = std::max(replayed.end_ns, threads_[i]);
    }
    timer_.Stop(replayed.end_ns);
    replayed.focus_ns = Clamped(timer_.total_ns);
    replayed.focus_work_ns = Clamped(timer_.work_ns);
    return replayed;
  }

 private:
  static bool IsNext(std::span<const RankLink> links, uint32_t index) {
    return !links.empty() && links[0].index == index;
  }

  [[gnu::always_inline]] void Enter(const ApiCall& call) {
    plan_ = PlanOf(process_, call, process_.tasks.data() + next_);
    if (IsNext(call_links_, index_)) plan_.own_ns -= call_links_[0].wait_ns;
    if (cost_ == ProfilerCost::kTakenOut) remover_.TakeOut(index_, call, plan_);
    timer_.OnCall(call, devices_.span.end_ns);
    if constexpr (requires { &Change::EditCall; }) change_.EditCall(index_, call, plan_);

    int64_t& now_ns = threads_[call.thread];
    now_ns = call.after == kNone
                 ? call.start_ns
                 : std::max(now_ns, threads_[process_.calls[call.after].thread] + plan_.gap_ns);
    // What went on unobserved is not known, so no change may move work into that time.
    if (call.follows_unobserved && devices_.recorded_end_ns <= call.start_ns && next_ > 0) {
      now_ns = std::max(now_ns, devices_.span.end_ns + (call.start_ns - devices_.recorded_end_ns));
    }
    if (plan_.waits) now_ns = std::max(now_ns, devices_.Awaited(process_.waits[call.wait]));
    returns_ns_ = now_ns + (plan_.blocking ? 0 : std::max<int64_t>(plan_.own_ns, 0));
    first_ = next_;
  }

  [[gnu::always_inline]] void Launch(const ApiCall& call, const Task& task) {
    TaskPlan plan = devices_.PlanOf(call, plan_, task);
    const bool communicates = IsNext(task_links_, next_);
    if (communicates) plan.duration_ns -= std::min(plan.duration_ns, task_links_[0].wait_ns);
    if constexpr (requires { &Change::EditTask; }) change_.EditTask(next_, task, plan);
    const int64_t busy_until_ns = devices_.span.end_ns;
    const int64_t end_ns = devices_.Run(next_, task, plan, threads_[call.thread]);
    if (communicates) open_.Begin(task_links_, false, end_ns - plan.duration_ns, plan.duration_ns);
    if (!plan.dropped) timer_.OnTask(task, {end_ns - plan.duration_ns, end_ns}, busy_until_ns);
    if (plan_.blocking && next_ == first_)
      returns_ns_ = std::max(returns_ns_, end_ns + plan_.own_ns);
  }

  const Process& process_;
  ProfilerCost cost_;
  Change change_;
  Devices devices_;
  std::vector<int64_t> threads_;  // The time that each has reached.
  CostRemover remover_;
  StepTimer timer_;
  OpenCollectives open_;
  std::span<const RankLink> task_links_, call_links_;  // Those still to come.
  uint32_t index_ = 0, next_ = 0;                      // The call, and the task.

  // Of the current call.
  bool is_in_call_ = false;
  CallPlan plan_{};
  uint32_t first_ = 0;
  int64_t returns_ns_ = 0;
};

}  // namespace wg::model::detail
