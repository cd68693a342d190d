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
  StepCutter(int64_t process, const StepRule& rule, const CaptureWindows& windows,
             const TimeSpans& unobserved, const TimeSpans& trials, const TimeSpans& detail,
             int64_t detail_ns, const StepVisitor& visit)
      : process_(process),
        rule_(rule),
        windows_(windows),
        off_(windows.OffIn(process)),
        unobserved_(unobserved),
        trials_(trials),
        detail_(detail),
        detail_ns_(detail_ns),
        visit_(visit),
        to_marker_(rule.skipped),
        anchor_ns_(off_.empty() ? rule.anchor_ns : kNever) {}

  void Add(const Model& model, const Process& process) {
    if (!rule_.range.empty()) AddRanges(model, process);
    uint32_t last_call = kNone;
    for (const Task& task : process.called()) {
      const bool opens_call = std::exchange(last_call, task.call) != task.call;
      if (!model.stretch.Owns(task)) continue;
      if (!rule_.range.empty()) {
        AddByRange(task);
      } else if (off_.empty()) {
        AddByMarker(task, opens_call);
      } else {
        AddInWindow(task, opens_call);
      }
    }
    // The last range may go on in the next stretch.
    while (ranges_.size() > 1) EndRange();
  }

  void Finish() {
    while (!ranges_.empty()) EndRange();
    if (rule_.range.empty() && !off_.empty()) return EndWindow();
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
    last_call_ns_ = task.call_start_ns;
    ++tasks_;
  }

  void EndRange() {
    const TimeSpan range = ranges_.front();
    if (!open_) Open(range, range.start_ns);
    // What a step waited for, and what a change would gain in it, show only after other work.
    const int64_t from_ns = windows_.SeesStartUntil(range.start_ns)
                                ? range.start_ns
                                : std::min(call_before_ns_, range.start_ns);
    open_->is_cut = windows_.Cuts(process_, {from_ns, range.end_ns});
    Close();
    ranges_.pop_front();
  }

  void AddInWindow(const Task& task, bool opens_call) {
    if (const int64_t last_ns = std::exchange(last_call_ns_, task.call_start_ns);
        off_.Within({last_ns, task.call_start_ns}) > 0) {
      EndWindow();
    }
    if (has_phase_) return AddByMarker(task, opens_call);
    unphased_.emplace_back(task, opens_call);
    if (rule_.stride == 1 || unphased_.size() >= 2 * rule_.pattern.size()) FindPhase();
  }

  // Takes for the marker that one of a window's first candidates which is followed by the pattern.
  void FindPhase() {
    to_marker_ = 0;
    size_t best = 0;
    for (uint32_t i = 0, candidate = 0; i < unphased_.size() && candidate < rule_.stride; ++i) {
      if (!unphased_[i].second || unphased_[i].first.name != rule_.marker) continue;
      size_t alike = 0;
      for (size_t j = 0; j < std::min(rule_.pattern.size(), unphased_.size() - i); ++j)
        alike += unphased_[i + j].first.name == rule_.pattern[j];
      if (alike > best) std::tie(best, to_marker_) = std::pair(alike, candidate);
      ++candidate;
    }
    has_phase_ = true;
    for (const auto& [task, opens_call] : unphased_) AddByMarker(task, opens_call);
    unphased_.clear();
  }

  // No marker ends a window's last step. It is whole if it ran one period, as the step before did.
  void EndWindow() {
    if (!has_phase_) FindPhase();
    for (; !waiting_.empty(); waiting_.pop_front()) Settle(waiting_.front());
    if (open_) {
      const bool is_whole = is_regular_ && tasks_ >= period_end_ &&
                            (rule_.lead_out > 0 || tasks_ <= period_end_ + rule_.lead_in);
      if (one_period_) std::tie(open_, work_) = *one_period_;
      open_->is_cut |= !is_whole;
      Close();
    }
    one_period_.reset();
    period_end_ = kNull;
    has_phase_ = has_task_in_window_ = false;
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
      if (!open_) {
        Open({start_ns, start_ns}, task.call_start_ns);
        // It begins where the work before it ends, so that must have been seen.
        open_->is_cut = !off_.empty() && !has_task_in_window_;
      }
      // A longer kind of step goes on with kernels that this one has not run yet.
      if (tasks_ == period_end_ && rule_.lead_out == 0 && !work_.Runs(task.name) &&
          groups_.AnyRuns(task.name)) {
        ++period_end_;
      }
      if (tasks_ == period_end_) one_period_.emplace(*open_, work_);
      Extend(task);
    } else if (!off_.empty()) {
      last_end_ns_ = std::max(last_end_ns_, task.end_ns);
    }
    has_task_in_window_ = true;
    ++tasks_;
  }

  void Open(TimeSpan range, int64_t launch_ns) {
    // XLA's range holds only the launch of a step, and none of the host's work for it.
    const bool joins = IsXlaRange(rule_.stem) && last_end_ns_ != -kNever;
    const int64_t start_ns = joins ? last_end_ns_ : std::max(range.start_ns, last_end_ns_);
    open_ = {{start_ns, std::max(range.end_ns, start_ns), launch_ns, tasks_}, start_ns};
    open_->step.last_launch_ns = launch_ns;
    call_before_ns_ = last_call_ns_;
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
    auto [step, busy_until_ns, is_cut] = *std::exchange(open_, std::nullopt);
    step.unobserved_ns += unobserved_.Within({busy_until_ns, step.end_ns});
    last_end_ns_ = step.end_ns = std::max(step.end_ns, busy_until_ns);
    if (is_cut) return void(has_cut_step_ = true);
    const int64_t before_ns = std::exchange(whole_launch_ns_, step.launch_ns);
    step.follows_cut = std::exchange(has_cut_step_, false) ||
                       (before_ns != kNull && off_.Within({before_ns, step.launch_ns}) > 0);
    is_regular_ = step.launches == rule_.period;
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
    bool is_cut = false;
  };

  int64_t process_;
  const StepRule& rule_;
  const CaptureWindows& windows_;
  const TimeSpans& off_;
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

  // Where capture windows cut anywhere.
  int64_t last_call_ns_ = -kNever;
  int64_t call_before_ns_ = -kNever;  // The last launch before the open step.
  int64_t whole_launch_ns_ = kNull;   // Of the latest whole step.
  bool is_regular_ = true;            // That step had the usual number of tasks.
  bool has_cut_step_ = false;         // Since then.
  bool has_phase_ = false, has_task_in_window_ = false;
  std::vector<std::pair<Task, bool>> unphased_;  // With whether each opens its call.
};

}  // namespace

std::map<int64_t, StepKinds> FindSteps(Job& job, const std::map<int64_t, StepRule>& rules,
                                       const Tuning& tuning, const CaptureWindows& windows,
                                       const StepVisitor& visit,
                                       const std::function<void(const Model&)>& on_model) {
  if (rules.empty()) return {};
  std::map<int64_t, TimeSpans> detail = DetailTimes(job.info().selection);
  std::map<int64_t, StepCutter> cutters;
  for (const auto& [process, rule] : rules) {
    const auto costs = job.info().costs.find(process);
    const int64_t detail_ns =
        costs != job.info().costs.end() ? DetailCostOfCall(costs->second) : kNull;
    cutters.try_emplace(process, process, rule, windows, job.info().observed.MissedIn(process),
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
