// Turns CUPTI's activity records into ours.
#pragma once

#include <cstdint>

#include "probe/lane.h"

namespace wg::probe::cuda {

// Whether `record`, in a buffer that CUPTI still holds, has its final times, and those lie between
// the two given.
bool EndedBetween(const void* record, uint64_t earliest_ticks, uint64_t latest_ticks);

// Kinds that we did not ask for are passed over.
void SendActivity(const void* record, Lane& results);

}  // namespace wg::probe::cuda
