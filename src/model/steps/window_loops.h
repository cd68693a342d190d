// Across the gap between two capture windows the order of kernels means nothing. So a loop is
// looked for in single windows, which then vote.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "model/steps/step_rules.h"

namespace wg::model {

struct KernelLoop {
  StepRule rule;
  bool pauses = false;  // The host waits or pauses once in each pass.
};
using LoopFinder = std::function<std::optional<KernelLoop>(std::span<const Task>)>;

// Null also if the windows show only parts of longer steps. `called` is in the order of launch.
std::optional<StepRule> RuleOfWindows(std::span<const Task> called, const TimeSpans& capture_off,
                                      const LoopFinder& find);

}  // namespace wg::model
