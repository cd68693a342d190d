#pragma once

#include <string>
#include <vector>

#include "export/render.h"
#include "store/trace.h"

namespace wg::exports {

// Writes the timeline as Perfetto's protobuf. Returns notes on what the format could not hold.
std::vector<std::string> WritePerfetto(const store::Trace& trace, const Sink& sink);

}  // namespace wg::exports
