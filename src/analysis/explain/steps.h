// The steps of each process, and what set the slow ones apart from a typical one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/table/table.h"
#include "model/job/idle.h"
#include "model/job/step_finder.h"

namespace wg::analysis::explain {

// It must see a sweep of the idle time before its rows are read.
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

  static std::vector<Column> Columns();
  void ForEachRow(const RowVisitor& visit) const;
  // The slow steps that lost most time, in that order.
  Table Slowest(size_t most) const;

 private:
  bool VisitRow(const Loop& loop, size_t index, const RowVisitor& visit) const;
  std::string Difference(const Loop& loop, size_t index) const;

  const Model& model_;
  std::vector<Loop> loops_;
  std::map<int64_t, std::vector<size_t>> by_device_;
  int64_t device_ = kNull;  // The one being swept.
  const std::vector<size_t>* on_device_ = nullptr;
};

}  // namespace wg::analysis::explain
