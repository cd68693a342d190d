// Finds the lines whose blocks pile up from step to step.
#pragma once

#include <cstdint>
#include <vector>

#include "model/memory/history.h"
#include "model/steps/steps.h"

namespace wg::model {

struct Leak {
  struct Line {
    uint32_t site;       // That of its sites which grows most.
    int64_t step_bytes;  // Its growth in a step.
    int64_t bytes;       // What it holds at the start of the last step.
    int64_t blocks;
  };

  int64_t process, device;
  std::vector<Line> lines;            // Those that grow most first.
  int64_t step_bytes = 0, bytes = 0;  // Of all of them.
  int64_t peak_without_bytes = 0;     // What a step would need at most without them.
  // Counted from 1, as in the view `steps`.
  int64_t last_step = 0;
  // The one in which the GPU will be full; null if its size is not known.
  int64_t failing_step = kNull;
  int64_t others_bytes = 0;  // What that takes other processes to keep.
};

// One for each process that leaks, in the span. Those that fill their GPU soonest come first.
std::vector<Leak> FindLeaks(MemoryHistory& history, const Steps& steps, TimeSpan span);

}  // namespace wg::model
