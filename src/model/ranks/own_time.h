// The time that a rank spends on its own work, with no waiting in it. Ranks that do the same thing
// should need the same.
#pragma once

#include <cstdint>
#include <vector>

#include "model/job/model.h"

namespace wg::model {

// What one process did from one collective to the next, in the order of its program.
struct Leg {
  uint32_t process;  // Into Model::processes.
  uint32_t first_call, end_call;
  uint32_t first_task, end_task;
};

class OwnTimes {
 public:
  explicit OwnTimes(const Model& model);

  // The gap before the call, and the call itself unless it waits.
  static int64_t OfCall(const Process& process, const ApiCall& call);
  // 0 if it communicates.
  int64_t OfTask(uint32_t process, const Task& task) const;
  // Processes that share a GPU take turns on it, so a kernel's duration tells nothing of its own
  // rank. It counts as the mean of its name and size.
  bool SharesDevice(uint32_t process) const { return shares_device_[process]; }

 private:
  std::vector<bool> shares_device_;
  std::vector<bool> communicates_;  // By name.
  KeyMap<2, int64_t> means_ns_;
};

}  // namespace wg::model
