// The steps of each process: which were slow, and where their time went.
#pragma once

#include <cstdint>
#include <map>
#include <queue>
#include <set>
#include <string>
#include <vector>

#include "model/job/idle.h"
#include "model/replay/focus.h"
#include "model/steps/paged_vector.h"
#include "model/steps/step_finder.h"

namespace wg::model {

// Busy times and profiles are known once SweepIdle has run with it.
class Steps : public IdleObserver {
 public:
  // Where one step's time went.
  struct Profile {
    std::map<std::pair<Cause, PlaceId>, int64_t> idle_ns;
    std::map<uint32_t, int64_t> work_ns;  // By name.
  };

  class Loop {
   public:
    // Each kind of step is graded on its own.
    struct Kind {
      std::string name;    // Empty if the loop has only one.
      size_t typical = 0;  // The step of median duration.
      int64_t typical_ns = 0;
      int64_t slow_above_ns = kNever;
      int64_t counted_steps = 0;
    };

    Loop(int64_t number, std::string range_name, PageFile& pages);

    const Kind& KindOf(const Step& step) const { return kinds[IndexOfKind(step)]; }
    // The profiler slowed it, and enough other steps show the program as it is.
    bool IsLeftOut(const Step& step) const { return step.slowed && leaves_out_detail_; }
    // Nor is a step that was partly unobserved compared with those that were seen whole.
    bool IsComparable(const Step& step) const {
      return (!has_whole_steps_ || step.unobserved_ns == 0) && !IsLeftOut(step);
    }
    // Detail explains only so much. A step far beyond that is slow, though it is not counted.
    bool IsSlow(const Step& step) const {
      if (step.duration_ns() <= KindOf(step).slow_above_ns) return false;
      return IsComparable(step) || (step.unobserved_ns == 0 && step.detail_ns != kNull &&
                                    (step.duration_ns() - KindOf(step).slow_above_ns) / 5 >
                                        std::max(step.detail_ns, KindOf(step).typical_ns / 5));
    }
    TimeSpan steady() const { return {steps[warm_up].start_ns, steps[end - 1].end_ns}; }
    // Whether what precedes the steady steps, among those that are kept, is the run's own start.
    bool keeps_start() const { return !began_unseen && (first == 0 || warm_up > first); }
    int64_t BusyNs(size_t step) const {
      return Overlap(steps[step], device_span_) - not_busy_ns_[step];
    }
    // Only of the slow steps and the typical ones.
    Profile ProfileOf(size_t step) const;

    int64_t process;
    int64_t device = kNull;  // That has most of its tasks.
    std::string range;       // Empty if the steps come from the order of the kernels.
    PagedVector<Step> steps;
    int64_t tasks = 0;        // Of the process, in steps or not.
    std::vector<Kind> kinds;  // The most frequent first.
    size_t typical = 0;       // These two are that kind's.
    int64_t typical_ns = 0;
    size_t first = 0, end = 0;  // The steps that KeepWithin left; the counts below are of these.
    size_t warm_up = 0;         // The first of them that is neither slow nor left out.
    int64_t steady_steps = 0;   // The rest, but for those that were wholly unobserved.
    int64_t counted_steps = 0;  // Those of them that are not left out.
    int64_t partly_unobserved = 0;
    std::vector<StepRun> counted;  // The steady steps that are not left out, in order.
    TimeSpans left_out;  // The time of the others, and that between capture windows' whole steps.
    int64_t cut_ns = 0;  // The latter.
    bool began_unseen = false;  // It was under way when capture began, so it has no warm-up.
    // The counted steps that are slow, and by how much they exceed the typical ones in all.
    int64_t stalls = 0;
    int64_t stalled_ns = 0;

   private:
    friend class Steps;

    // An entry of a profile. That of work has a name and no cause.
    struct Entry {
      size_t step;
      int64_t time_ns;
      uint32_t place_or_name;
      uint32_t cause;
    };

    size_t IndexOfKind(const Step& step) const {
      return step.group < kind_of_group_.size() ? kind_of_group_[step.group] : 0;
    }
    void Grade(StepKinds found, const CaptureWindows& windows);
    void GradeKind(size_t index);
    void FindWarmUp();
    void CountSteadySteps();
    void KeepWithin(TimeSpan span);
    bool HasProfile(size_t index, const Step& step) const {
      return index == KindOf(step).typical || IsSlow(step);
    }
    void AddTask(const Task& task);
    void AddIdle(const Idle& idle);
    void EndWorkProfile();

    bool has_whole_steps_ = false;
    bool leaves_out_detail_ = false;
    std::vector<uint8_t> kind_of_group_;
    TimeSpan device_span_;
    PagedVector<int64_t> not_busy_ns_;  // By step: idle or unobserved.
    PagedVector<Entry> idle_entries_, work_entries_;

    // Tasks and idle time each come in order, so each fills one step at a time.
    Profile filling_;
    int64_t tasks_seen_ = 0;
    size_t work_index_ = 0;
    Step work_step_, idle_step_;
    int64_t not_busy_at_start_ns_ = kNull;  // Of its device; null between steps.
  };

  // With `only_devices`, there are only the loops of processes that use one of them.
  explicit Steps(Job& job, Nesting nesting = Nesting::kLikeliest,
                 const std::vector<int64_t>& only_devices = {});

  // Only the steps that lie wholly in `span` then count as steady. What a step is, and which are
  // slow or warm-up, stays as the whole run showed it: a part of one step would look like a loop of
  // its layers.
  void KeepWithin(TimeSpan span);

  void OnModel(const Model& model) override;
  bool OnIdle(int64_t device, const Idle& idle) override;
  void OnDevice(int64_t device, const DeviceSpan& span) override;

  // That of the process with most tasks, or nullptr.
  const Loop* Main() const;
  const std::vector<Loop>& loops() const { return loops_; }  // By process.
  const Tuning& tuning() const { return tuning_; }
  const CaptureWindows& windows() const { return windows_; }

 private:
  // A loop is measured on the device that has most of its tasks. Any number may share one, so an
  // idle interval touches only the loops that begin or end a step, or fill a profile.
  struct Device {
    using Boundary = std::pair<int64_t, Loop*>;
    std::priority_queue<Boundary, std::vector<Boundary>, std::greater<>> boundaries;
    std::set<Loop*> profiled;
    std::vector<Loop*> loops;
    int64_t not_busy_ns = 0;  // So far.
  };

  Loop* LoopOf(int64_t process);
  static void CrossBoundary(Device& device, const Idle& idle);

  Tuning tuning_;
  CaptureWindows windows_;
  PageFile pages_;
  std::vector<Loop> loops_;
  std::map<int64_t, Device> devices_;
};

}  // namespace wg::model
