// Decides what a step of each process is: a range that repeats around most launches, or else one
// period of the order in which its kernels repeat.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/capture_windows.h"
#include "model/job/job.h"
#include "model/steps/tuning.h"

namespace wg::model {

struct StepRule {
  // The ranges of one thread whose names are `stem`, but for digits and case.
  std::string range;  // For people. Empty if the steps come from the kernels.
  std::string stem;
  int64_t thread = kNull;
  bool of_operators = false;

  // Or every `stride`th task with the name `marker` is one step's marker.
  uint32_t marker = 0;
  uint32_t stride = 1;
  uint32_t skipped = 0;        // Tasks of that name before the first marker.
  int64_t anchor_ns = kNever;  // The launch of a marker, if `skipped` is not known.
  uint32_t lead_in = 0;        // A step begins this many tasks before its marker.
  uint32_t first_lead_in = 0;  // The same for the first step.
  uint32_t period = 0;         // The usual number of tasks in a step.
  // Or, if steps differ in what comes before the marker: it ends with this many, the marker first.
  uint32_t lead_out = 0;
  int64_t last_marker_ns = kNever;  // Later launches of that name come after the loop.
  // The names of a usual step's tasks, from its marker on. They tell which of a step's `stride`
  // tasks of that name is the marker, where a capture window begins.
  std::vector<uint32_t> pattern;
};

// Whether a stem is that of one of XLA's programs, or of a piece of one.
inline bool IsXlaRange(std::string_view stem) {
  return stem.starts_with("xlamodule:") || stem.starts_with("thunk:");
}

// Which of several nested loops of kernels is that of the steps. The likeliest is the innermost in
// which the host pauses, or else the outermost.
enum class Nesting : uint8_t { kLikeliest, kOutermost };

// From the order of the kernels alone. Tasks that were launched in `trials` do not count.
std::optional<StepRule> RuleFromKernels(const Model& model, const Process& process,
                                        const TimeSpans& trials, const TimeSpans& capture_off,
                                        Nesting nesting);

// By process. Of a job that is not whole it looks at evenly spread pieces.
std::map<int64_t, StepRule> FindStepRules(Job& job, const Tuning& tuning,
                                          const CaptureWindows& windows, Nesting nesting);

// The ranges that a rule names, in order and without those inside others.
std::vector<TimeSpan> StepRanges(const Model& model, const Process& process, const StepRule& rule);

}  // namespace wg::model
