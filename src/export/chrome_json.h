#pragma once

#include "export/render.h"
#include "store/trace.h"

namespace wg::exports {

// Writes Chrome's trace JSON, for Perfetto and chrome://tracing. Every row is in it whole, also
// those that viewers cannot draw, so importing it gives the same trace.
void WriteChromeJson(const store::Trace& trace, const Sink& sink);

}  // namespace wg::exports
