// Has CUPTI attached before the program makes a graph outside a capture window. The shim says when
// that is (see shim/graph_makers.c).
#pragma once

#include <cstdint>

namespace wg::probe::cuda {

void WatchForGraphs();
// False with no shim, or if it has not been asked to.
bool AreGraphsWatched();

// Whether a graph has been begun lately. Programs make theirs in bursts.
bool AreGraphsBeingMade();
int64_t LastGraphBegunNs();

// A thread that is about to begin a graph wakes the service thread, and waits until this is true.
// Clear it before the last look at LastGraphBegunNs.
void LetGraphsBegin(bool may_begin);

}  // namespace wg::probe::cuda
