// What the traces of the CUDA test programs must hold, whether recorded on a GPU just now or
// replayed from a saved feed.
#pragma once

#include "support/traced.h"

namespace wg::test {

void ExpectVectorAdd(const Recorded& run);
// `occupancy` is the CUDA runtime's own figure for the kernel `tiled`; NaN if ours is to be empty.
void ExpectTour(const Recorded& run, double occupancy);
void ExpectGraphNodes(const Recorded& run);

}  // namespace wg::test
