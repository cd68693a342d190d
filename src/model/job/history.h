// What a stretch of a long trace needs from before its margin: the last call and the last task of
// each thread, which may have been silent for any length of time.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/job/model.h"

namespace wg::model {

class History {
 public:
  // It can answer for the times of the last `depth` calls of Record.
  explicit History(size_t depth) : depth_(depth) {}

  // Notes what ended last before `time_ns`, which must lie within the model's part.
  void Record(const Model& model, int64_t time_ns);
  // Adds what ended last before `time_ns` to the results of LoadCalls and LoadTasks.
  void AddTo(Process& calls, Process& tasks, int64_t time_ns) const;

 private:
  struct Snapshot {
    int64_t time_ns;
    bool uses_gpu = false;
    std::optional<ApiCall> call;
    std::optional<Task> task;
    int64_t device = kNull, stream = kNull;  // Of the task.
  };

  size_t depth_;
  std::map<Key<2>, std::vector<Snapshot>> threads_;  // By process and thread.
};

}  // namespace wg::model
