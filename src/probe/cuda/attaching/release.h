#pragma once

#include "nvidia/cupti.h"

namespace wg::probe::cuda {

// Ends the probe's use of CUPTI, whose activity records it must have given up. Once kernel records
// have been on, launches stay slower until CUPTI is finalised, so that is done where it is safe.
// `gpu_is_idle` says that the work which was launched with them has ended.
void ReleaseCupti(const nvidia::Cupti& cupti, bool gpu_is_idle);

}  // namespace wg::probe::cuda
