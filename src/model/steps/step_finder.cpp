#include "model/steps/step_finder.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "model/job/costs.h"

namespace wg::model {
namespace {

constexpr size_t kLongestLeadIn = 4;  // In periods.

// Cuts one process's tasks into steps, as they come in the order of their launches.
class StepCutter {
 public:
  StepCutter(int64_t process, const StepRule& rule, const TimeSpans& unobserved,
             const TimeSpans& trials, const TimeSpans& detail, int64_t detail_ns,
             const StepVisitor& visit)
      : process_(process),
        rule_(rule),
        unobserved_(unobserved),
        trials_(trials),
        detail_(detail),
        detail_ns_(detail_ns),
        visit_(visit),
        to_marker_(rule.skipped),
        anchor_ns_(rule.anchor_ns) {}

  void Add(const Model& model, const Process& process) {
    if (!rule_.range.empty()) AddRanges(model, process);
    uint32_t last_call = kNone;
    for (const Task& task : process.called()) {
      const bool opens_call = std::exchange(last_call, task.call) != task.call;
      if (!model.stretch.Owns(task)) continue;
      if (rule_.range.empty()) {
        AddByMarker(task, opens_call);
      } else {
        AddByRange(task);
      }
    }
    // The last range may go on in the next stretch.
    while (ranges_.size() > 1) EndRange();
  }

  void Finish() {
    while (!ranges_.empty()) EndRange();
    for (; !waiting_.empty(); waiting_.pop_front()) Settle(waiting_.front());
    if (one_period_) std::tie(open_, work_) = *one_period_;
    Close();
  }

  const StepGroups& groups() const { return groups_; }

 private:
  void AddRanges(const Model& model, const Process& process) {
    const TimeSpan own = model.stretch.span;
    for (const TimeSpan& range : StepRanges(model, process, rule_)) {
      if (range.start_ns < own.start_ns || range.start_ns >= own.end_ns) continue;
      // Of two ranges that cross, the later counts.
      while (!ranges_.empty() && ranges_.back().end_ns > range.start_ns) ranges_.pop_back();
      if (ranges_.empty()) open_.reset();
      ranges_.push_back(range);
    }
  }

  void AddByRange(const Task& task) {
    while (!ranges_.empty() && ranges_.front().end_ns <= task.call_start_ns) EndRange();
    if (!ranges_.empty() && ranges_.front().start_ns <= task.call_start_ns) {
      if (!open_) Open(ranges_.front(), task.call_start_ns);
      Extend(task);
    }
    ++tasks_;
  }

  void EndRange() {
    if (!open_) Open(ranges_.front(), ranges_.front().start_ns);
    Close();
    ranges_.pop_front();
  }

  // The last `lead_in` tasks wait, since they belong to the next step if a marker follows.
  void AddByMarker(const Task& task, bool opens_call) {
    if (opens_call && task.name == rule_.marker && task.call_start_ns <= rule_.last_marker_ns &&
        !Tuning::Holds(trials_, task.call_start_ns)) {
      if (task.call_start_ns >= anchor_ns_) {
        anchor_ns_ = kNever;
        to_marker_ = 0;
      }
      if (to_marker_-- == 0) {
        to_marker_ = rule_.stride - 1;
        Close();
        one_period_.reset();
        period_end_ =
            std::max<int64_t>(0, tasks_ + std::ssize(waiting_) + rule_.period - rule_.lead_in);
        if (rule_.lead_out > 0) {
          for (; !waiting_.empty(); waiting_.pop_front()) Settle(waiting_.front());
        }
      }
    }
    waiting_.push_back(task);
    const size_t most = MostWaiting();
    for (; waiting_.size() > most; waiting_.pop_front()) Settle(waiting_.front());
  }

  size_t MostWaiting() const {
    if (period_end_ == kNull) return rule_.first_lead_in;
    if (rule_.lead_out == 0) return rule_.lead_in;
    // All that follows the lead-out waits, within reason.
    return tasks_ < period_end_ ? 0 : kLongestLeadIn * rule_.period;
  }

  void Settle(const Task& task) {
    if (period_end_ != kNull) {
      const int64_t start_ns = last_end_ns_ == -kNever ? task.start_ns : last_end_ns_;
      if (!open_) Open({start_ns, start_ns}, task.call_start_ns);
      // A longer kind of step goes on with kernels that this one has not run yet.
      if (tasks_ == period_end_ && rule_.lead_out == 0 && !work_.Runs(task.name) &&
          groups_.AnyRuns(task.name)) {
        ++period_end_;
      }
      if (tasks_ == period_end_) one_period_.emplace(*open_, work_);
      Extend(task);
    }
    ++tasks_;
  }

  void Open(TimeSpan range, int64_t launch_ns) {
    // XLA's range holds only the launch of a step, and none of the host's work for it.
    const bool joins = IsXlaRange(rule_.stem) && last_end_ns_ != -kNever;
    const int64_t start_ns = joins ? last_end_ns_ : std::max(range.start_ns, last_end_ns_);
    open_ = {{start_ns, std::max(range.end_ns, start_ns), launch_ns, tasks_}, start_ns};
    open_->step.last_launch_ns = launch_ns;
    work_.Clear();
  }

  void Extend(const Task& task) {
    ++open_->step.launches;
    open_->step.last_launch_ns = task.call_start_ns;
    work_.Add(task);
    if (!unobserved_.empty()) {
      open_->step.unobserved_ns += unobserved_.Within({open_->busy_until_ns, task.start_ns});
    }
    open_->busy_until_ns = std::max(open_->busy_until_ns, task.end_ns);
  }

  void Close() {
    if (!open_) return;
    auto [step, busy_until_ns] = *std::exchange(open_, std::nullopt);
    step.unobserved_ns += unobserved_.Within({busy_until_ns, step.end_ns});
    last_end_ns_ = step.end_ns = std::max(step.end_ns, busy_until_ns);
    step.detailed = detail_.Within({std::min(step.launch_ns, step.start_ns), step.end_ns}) > 0;
    if (detail_ns_ != kNull) step.detail_ns = Clamped(WideSum{step.launches} * detail_ns_);
    step.slowed = step.detailed && (detail_ns_ == kNull ||
                                    WideSum{step.launches} * detail_ns_ > step.duration_ns() / 50);
    if (step.unobserved_ns == 0) step.group = groups_.Add(work_);
    visit_(process_, step);
  }

  struct OpenStep {
    Step step;
    int64_t busy_until_ns;
  };

  int64_t process_;
  const StepRule& rule_;
  const TimeSpans& unobserved_;
  const TimeSpans& trials_;
  const TimeSpans& detail_;
  int64_t detail_ns_;  // What that costs a call, or null.
  const StepVisitor& visit_;
  int64_t tasks_ = 0;  // That have their step, or are in none.
  int64_t last_end_ns_ = -kNever;
  std::optional<OpenStep> open_;
  StepWork work_;  // Of the open step.
  StepGroups groups_;

  std::deque<TimeSpan> ranges_;  // The first is that of the open step.

  std::deque<Task> waiting_;
  uint32_t to_marker_;
  int64_t anchor_ns_;
  // No marker ends the last step, so it is cut after one period.
  int64_t period_end_ = kNull;
  std::optional<std::pair<OpenStep, StepWork>> one_period_;
};

}  // namespace

std::map<int64_t, StepKinds> FindSteps(Job& job, const std::map<int64_t, StepRule>& rules,
                                       const Tuning& tuning, const StepVisitor& visit,
                                       const std::function<void(const Model&)>& on_model) {
  if (rules.empty()) return {};
  std::map<int64_t, TimeSpans> detail = DetailTimes(job.info().selection);
  std::map<int64_t, StepCutter> cutters;
  for (const auto& [process, rule] : rules) {
    const auto costs = job.info().costs.find(process);
    const int64_t detail_ns =
        costs != job.info().costs.end() ? DetailCostOfCall(costs->second) : kNull;
    cutters.try_emplace(process, process, rule, job.info().observed.MissedIn(process),
                        tuning.TrialsIn(process), detail[process], detail_ns, visit);
  }
  job.ForEachStretchOfWork([&](const Model& model) {
    for (const Process& process : model.processes) {
      const auto cutter = cutters.find(process.number);
      if (cutter != cutters.end()) cutter->second.Add(model, process);
    }
    on_model(model);
    return true;
  });
  std::map<int64_t, StepKinds> kinds;
  for (auto& [process, cutter] : cutters) {
    cutter.Finish();
    kinds[process] = cutter.groups().Kinds(job);
  }
  return kinds;
}

}  // namespace wg::model
