// The calls that a piece of advice concerns, gathered by their place in the program.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/advice/advice.h"

namespace wg::analysis::explain {

class Suspects {
 public:
  struct Suspect {
    uint32_t process;  // Into Model::processes.
    Landmark mark;
    PlaceId place;
    TimeSpan span;  // What it cost.
  };

  explicit Suspects(const Model& model) : model_(model) {}

  // In order, process by process.
  void Add(size_t process, const Landmark& mark, PlaceId place, TimeSpan span);
  // With the call's own place and time.
  void Add(size_t process, const Landmark& mark);
  // Drops the places that were not reached again and again with kernels in between.
  void KeepLoops();

  const std::vector<Suspect>& all() const { return all_; }
  int64_t count() const { return std::ssize(all_); }
  int64_t total_ns() const;
  const Call& CallOf(const Suspect& suspect) const {
    return model_.processes[suspect.process].calls[suspect.mark.call];
  }
  const Task& TaskOf(const Suspect& suspect) const {
    return model_.processes[suspect.process].tasks[suspect.mark.first_task];
  }
  // At the place that cost most, the one of median cost. There must be some.
  const Suspect& Clearest() const;
  // Has the place and instance of Clearest.
  Advice Draft(std::string_view kind, int64_t saving_ns) const;
  // " The same happens at a.py:3 and at a.py:9.", or nothing.
  std::string Elsewhere() const;

 private:
  // Costliest first.
  std::vector<std::pair<int64_t, PlaceId>> ByPlace() const;

  const Model& model_;
  std::vector<Suspect> all_;
};

// A change that concerns the calls of some suspects, which it meets in their order.
class ChangeOfSuspects {
 public:
  explicit ChangeOfSuspects(const Suspects& suspects) : all_(suspects.all()) {}

  void Begin(size_t process) { process_ = process; }

 protected:
  // For every call, in order. It sets current().
  bool Reach(uint32_t call) {
    current_ =
        next_ < all_.size() && all_[next_].mark.call == call && all_[next_].process == process_;
    next_ += current_;
    return current_;
  }
  bool current() const { return current_; }
  // Whether the process has had suspects, whether it has more, and how many of all have come.
  bool begun() const { return next_ > 0 && all_[next_ - 1].process == process_; }
  bool more() const { return next_ < all_.size() && all_[next_].process == process_; }
  size_t reached() const { return next_; }
  size_t process() const { return process_; }

 private:
  const std::vector<Suspects::Suspect>& all_;
  size_t process_ = 0;
  size_t next_ = 0;
  bool current_ = false;
};

// The copy that a call made, or nullptr.
inline const Task* CopyAt(const Process& process, const Landmark& mark) {
  if (mark.first_task >= process.called_tasks) return nullptr;
  const Task& task = process.tasks[mark.first_task];
  return task.call == mark.call && task.crosses_bus() && !task.in_graph ? &task : nullptr;
}

}  // namespace wg::analysis::explain
