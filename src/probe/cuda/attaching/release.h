#pragma once

#include "nvidia/cupti.h"

namespace wg::probe::cuda {

// Call it before each graph launch of a process that may release CUPTI. `recorded` says that kernel
// records are known to be on.
void NoteGraphLaunch(bool recorded);

// Ends the probe's use of CUPTI, whose activity records it must have given up. Once kernel records
// have been on, launches stay slower until CUPTI is finalised, so that is done where it is safe.
// `is_quiet` says that the work which was launched with them has ended, and that no other thread is
// using CUDA: beside one that launches, CUPTI 13.0 corrupts the heap. Returns whether it was done.
bool ReleaseCupti(const nvidia::Cupti& cupti, bool is_quiet);

}  // namespace wg::probe::cuda
