// The part of a job whose time a replay also gives on its own: usually the steady steps.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "model/numbers.h"

namespace wg::model {

// Steps that follow one another. All its times are recorded ones.
struct StepRun {
  int64_t start_ns = 0;  // On the device, which may stand idle at first.
  int64_t first_launch_ns = 0;
  int64_t last_launch_ns = 0;
  // If steps that a capture window cut come next: when its own steps end, and when the host made
  // the calls of the cut ones.
  int64_t end_ns = kNull;
  TimeSpan cut;
};

struct Focus {
  // Then all of the job counts.
  bool empty() const { return others.empty(); }
  std::span<const StepRun> Of(int64_t process) const {
    const auto found = by_process.find(process);
    return found != by_process.end() ? found->second : others;
  }
  // Whether a call lies between the process's first run of steps and its last. That may be in a cut
  // step, which a change must reach too: the whole step after it gains from that.
  bool Spans(int64_t process, int64_t call_ns) const { return Span(Of(process), call_ns); }
  static bool Span(std::span<const StepRun> runs, int64_t call_ns) {
    return runs.empty() ||
           (call_ns >= std::min(runs.front().start_ns, runs.front().first_launch_ns) &&
            call_ns <= runs.back().last_launch_ns);
  }
  static bool IsCut(std::span<const StepRun> runs, int64_t call_ns) {
    const auto next = std::ranges::lower_bound(runs, call_ns, {}, &StepRun::last_launch_ns);
    return next != runs.begin() && call_ns > next[-1].cut.start_ns && call_ns < next[-1].cut.end_ns;
  }

  std::map<int64_t, std::vector<StepRun>> by_process;
  std::vector<StepRun> others;  // For a process with no steps of its own.
};

}  // namespace wg::model
