// Finds the passes of a process's main loop.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/job/model.h"

namespace wg::model {

// It lasts from its range's start, or the end of the step before if that is later, until its range
// and all its tasks have ended.
struct Step {
  int64_t start_ns;
  int64_t end_ns;
  uint32_t first_task;
  uint32_t end_task;
  int64_t unobserved_ns = 0;  // Between its tasks. It is no part of its duration.

  int64_t duration_ns() const { return end_ns - start_ns - unobserved_ns; }
};

struct FoundSteps {
  std::vector<Step> steps;
  std::string range;  // Empty if they come from the order of the kernels.
};

FoundSteps FindSteps(const Model& model, const Process& process);

}  // namespace wg::model
