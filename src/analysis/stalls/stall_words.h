// What to tell a user about one stall of a running job.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "model/steps/steps.h"

namespace wg::analysis {

struct StepOfLoop {
  const model::Steps::Loop* loop;
  size_t index;
};

struct StallWords {
  // "a step took 53.10 ms, 17 times the usual 3.05 ms, 9.62 s into the run."
  std::string what;
  std::string why;  // Whole sentences.
  // Its number in the `steps` view of the stretch; null if it has not ended.
  int64_t step = store::kNull;
};

// The first is the step to blame, and the rest were slow at the same time. SweepIdle must have run.
StallWords SlowStepInWords(const model::Job& job, std::span<const StepOfLoop> slow);
// For loops that have not finished a step during `stall`.
StallWords OverdueStepInWords(const model::Job& job,
                              std::span<const model::Steps::Loop* const> loops,
                              model::TimeSpan stall);

}  // namespace wg::analysis
