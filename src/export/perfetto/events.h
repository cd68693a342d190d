// The two kinds of thing that the export draws.
#pragma once

#include <cstdint>

#include "export/perfetto/packets.h"
#include "export/perfetto/tracks.h"

namespace wg::exports::perfetto {

// Returns how many rows had no times to draw.
int64_t WriteSlices(const store::Trace& trace, Tracks& tracks, Packets& packets);

// The samples, and the memory in use.
void WriteCounters(const store::Trace& trace, Tracks& tracks, Packets& packets);

}  // namespace wg::exports::perfetto
