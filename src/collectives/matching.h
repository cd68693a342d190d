// Finds which calls of different ranks are one collective, and splits each call's time into waiting
// for the last rank and transferring. docs/ranks.md has the method.
#pragma once

#include <cstdint>

#include "collectives/traffic.h"

namespace wg::collectives {

void Match(Traffic& traffic);

// How far apart nine in ten collectives end on different clocks, once each clock has been moved by
// its usual offset. Null if none spans two clocks.
int64_t RemainingSkewNs(const Traffic& traffic);

}  // namespace wg::collectives
