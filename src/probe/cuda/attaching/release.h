#pragma once

#include "nvidia/cupti.h"

namespace wg::probe::cuda {

// Call it before each graph launch of a process that may release CUPTI. `recorded` says that kernel
// records are known to be on.
void NoteGraphLaunch(bool recorded);

// Ends the probe's use of CUPTI, whose activity records it must have given up. Once kernel records
// have been on, launches stay slower until CUPTI is finalised, so that is done where it is safe.
// `gpu_is_idle` says that the work which was launched with them has ended. Returns whether it was.
bool ReleaseCupti(const nvidia::Cupti& cupti, bool gpu_is_idle);

}  // namespace wg::probe::cuda
