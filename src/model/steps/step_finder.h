// Lists the passes of each process's main loop.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "model/steps/step_kinds.h"
#include "model/steps/step_rules.h"

namespace wg::model {

// It lasts from its range's start, or the end of the step before if that is later, until its range
// and all its tasks have ended.
struct Step {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  int64_t launch_ns = 0;   // When its first task was launched; with none, when its range began.
  int64_t first_task = 0;  // How many tasks the process had launched before.
  int64_t launches = 0;
  int64_t unobserved_ns = 0;  // Between its tasks. It is no part of its duration.
  int64_t last_launch_ns = 0;
  int64_t detail_ns = kNull;  // What detail for all its launches would cost, if that is known.
  uint8_t group = kNoGroup;   // Of steps with nearly the same kernels.
  bool detailed = false;      // Stacks and operators were sampled in it.
  bool slowed = false;        // And that cost the host more than 2% of its time.
  bool follows_cut = false;   // Cut steps, or a gap in capture, come before it.

  int64_t duration_ns() const { return end_ns - start_ns - unobserved_ns; }
  int64_t end_task() const { return first_task + launches; }
};

// Each process's steps come in order, and processes interleave.
using StepVisitor = std::function<void(int64_t process, const Step&)>;

// Steps that a capture window cut are left out. `on_model` also sees each stretch. Returns the
// kinds of step, by process.
std::map<int64_t, StepKinds> FindSteps(Job& job, const std::map<int64_t, StepRule>& rules,
                                       const Tuning& tuning, const CaptureWindows& windows,
                                       const StepVisitor& visit,
                                       const std::function<void(const Model&)>& on_model);

}  // namespace wg::model
