// Aligns hosts' clocks by their collectives, which end at nearly the same moment on every rank.
#pragma once

#include "collectives/channels.h"

namespace wg::collectives {

// Sets each call's `offset_ns`, which follows a clock's drift, and the clocks' usual offsets.
void AlignClocks(const Channels& channels, Traffic& traffic);

}  // namespace wg::collectives
