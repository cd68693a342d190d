// Recording with no launcher: warpglass_start and warpglass_stop.
#pragma once

#include <string>

#include "probe/sdk/recorder_link.h"
#include "warpglass/detail/probe_table.h"

namespace wg::probe::sdk {

struct Outcome {
  warpglass_status status = WARPGLASS_OK;
  std::string message;
};

// Both throw an Error for WARPGLASS_FAILED.
Outcome StartRecording(const RecorderOptions& options, bool nvtx_in_use);
Outcome StopRecording();

}  // namespace wg::probe::sdk
