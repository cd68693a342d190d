// The calls that a piece of advice is about, with their places in the program.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/advice/advice.h"

namespace wg::analysis::explain {

class FlaggedCalls {
 public:
  struct FlaggedCall {
    uint32_t process;  // Into Model::processes.
    NotableCall notable;
    PlaceId place;
    TimeSpan span;  // What it cost.
  };

  explicit FlaggedCalls(const Model& model) : model_(model) {}

  // In order, process by process.
  void Add(size_t process, const NotableCall& notable, PlaceId place, TimeSpan span);
  // With the call's own place and time.
  void Add(size_t process, const NotableCall& notable);
  // Drops the places that were not reached again and again with kernels in between.
  void KeepLoops();
  // Drops the calls of start-up, warm-up and the end of the run.
  void KeepSteady(const AdviceContext& context);

  const std::vector<FlaggedCall>& all() const { return all_; }
  // These two are for the whole job, if the model is a sample.
  int64_t count() const;
  int64_t total_ns() const;
  const ApiCall& CallOf(const FlaggedCall& flagged) const {
    return model_.processes[flagged.process].calls[flagged.notable.call];
  }
  const Task& TaskOf(const FlaggedCall& flagged) const {
    return model_.processes[flagged.process].tasks[flagged.notable.first_task];
  }
  // At the place that cost most, the one of median cost. There must be some.
  const FlaggedCall& Example() const;
  // All that were made at the example's place, steady or not. In a plain trace it may be only those
  // of the warm-up that have stacks and operators.
  std::vector<FlaggedCall> BesideExample() const;
  // Has the place and instance of Example.
  Advice Draft(std::string_view kind, int64_t saving_ns) const;
  // " Some of them are at a.py:3 and at a.py:9.", or nothing.
  std::string Elsewhere() const;

 private:
  int64_t CostOf(const FlaggedCall& flagged) const {
    return model_.processes[flagged.process].Weighted(flagged.span.length_ns());
  }
  // Costliest first.
  std::vector<std::pair<int64_t, PlaceId>> ByPlace() const;

  const Model& model_;
  std::vector<FlaggedCall> all_, unsteady_;
};

// The base of a replay change that edits only the flagged calls.
class ChangeAtCalls {
 public:
  explicit ChangeAtCalls(const FlaggedCalls& calls) : all_(calls.all()) {}

  void Begin(size_t process) {
    process_ = process;
    next_ = std::ranges::lower_bound(all_, process, {}, &FlaggedCalls::FlaggedCall::process) -
            all_.begin();
  }

 protected:
  // For every call, in order. It sets current().
  bool Reach(uint32_t call) {
    current_ =
        next_ < all_.size() && all_[next_].notable.call == call && all_[next_].process == process_;
    next_ += current_;
    return current_;
  }
  bool current() const { return current_; }
  // Whether this process has had a flagged call, whether it has more, and how many have come.
  bool begun() const { return next_ > 0 && all_[next_ - 1].process == process_; }
  bool more() const { return next_ < all_.size() && all_[next_].process == process_; }
  size_t reached() const { return next_; }
  size_t process() const { return process_; }

 private:
  const std::vector<FlaggedCalls::FlaggedCall>& all_;
  size_t process_ = 0;
  size_t next_ = 0;
  bool current_ = false;
};

// " The library's line is cache.py:88, in Llama.layers.3.", if a library makes most of the calls at
// the example's place. It also sets the advice's module and library's line.
std::string DescribeLibrary(const Model& model, const FlaggedCalls& calls, Advice& advice);

// The copy that a call made, or nullptr.
inline const Task* CopyAt(const Process& process, const NotableCall& notable) {
  if (notable.first_task >= process.called_tasks) return nullptr;
  const Task& task = process.tasks[notable.first_task];
  return task.call == notable.call && task.crosses_bus() && !task.in_graph ? &task : nullptr;
}

}  // namespace wg::analysis::explain
