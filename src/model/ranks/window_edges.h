#pragma once

#include "collectives/traffic.h"
#include "model/capture_windows.h"

namespace wg::model {

// Ranks enter and leave a capture window at slightly different calls, and each is held up as its
// capture starts. So a matched call at an edge may lack ranks, or have waited for the profiler.
// This takes the times of such calls away, which leaves them out of every figure.
void LeaveOutWindowEdges(const CaptureWindows& windows, collectives::Traffic& traffic);

}  // namespace wg::model
