// A stretch of a trace, as a whole trace of its own.
#pragma once

#include <cstdint>
#include <optional>

#include "os/file.h"
#include "store/row_sink.h"
#include "store/trace.h"

namespace wg::record {

// Writes to `to` the definitions, and every event that touches [from_ns, to_ns]. Those that cross
// an end stay whole, and GPU work counts from its launch. Time outside is marked as not captured,
// and the run ends at `to_ns`. Of the time before, only allocations are read: those of the blocks
// that are still live are kept.
// `note` says why the copy exists, and replaces the flight recorder's. `observer` is shown each
// row.
void SaveStretch(const store::Trace& trace, int64_t from_ns, int64_t to_ns,
                 const std::optional<store::DiagnosticRow>& note, os::File to,
                 store::RowSink* observer = nullptr);

// Says that a trace lacks the start of its run.
store::DiagnosticRow FlightRecorderNote();

}  // namespace wg::record
