// The steps of each process: which were slow, and where their idle time went.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/job/idle.h"
#include "model/job/step_finder.h"

namespace wg::model {

// Busy and idle times are known once SweepIdle has run with it.
class Steps : public IdleObserver {
 public:
  using IdleTimes = std::map<std::pair<Cause, PlaceId>, int64_t>;

  struct Loop : FoundSteps {
    const Process* process = nullptr;
    int64_t device = kNull;  // That has most of its tasks.
    size_t typical = 0;      // The step of median duration.
    int64_t slow_above_ns = kNever;
    size_t warm_up = 0;  // Slow steps at the start.
    std::vector<int64_t> busy_ns;
    std::map<size_t, IdleTimes> idle;  // Of the slow steps and the typical one.
    size_t cursor = 0;

    bool IsSlow(size_t step) const { return steps[step].duration_ns() > slow_above_ns; }
    int64_t typical_ns() const { return steps[typical].duration_ns(); }
    TimeSpan steady() const { return {steps[warm_up].start_ns, steps.back().end_ns}; }
  };

  explicit Steps(const Model& model);

  bool OnIdle(int64_t device, const Idle& idle) override;
  void OnDevice(int64_t device, TimeSpan span) override;

  // That of the process with most tasks, or nullptr.
  const Loop* Main() const;
  const std::vector<Loop>& loops() const { return loops_; }

 private:
  std::vector<Loop> loops_;
  std::map<int64_t, std::vector<size_t>> by_device_;
  int64_t device_ = kNull;  // The one being swept.
  const std::vector<size_t>* on_device_ = nullptr;
};

}  // namespace wg::model
