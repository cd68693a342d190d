#include "export/perfetto.h"

#include <fmt/core.h>

#include <algorithm>

#include "export/perfetto/events.h"
#include "model/selection.h"

namespace wg::exports {

std::vector<std::string> WritePerfetto(const store::Trace& trace, const Sink& sink) {
  const int64_t shift_ns = std::max<int64_t>(0, -model::Extent(trace, true).start_ns);
  perfetto::Packets packets(shift_ns, sink);
  perfetto::Tracks tracks(trace, packets);
  const int64_t untimed = WriteSlices(trace, tracks, packets);
  WriteCounters(trace, tracks, packets);
  packets.Flush();

  std::vector<std::string> notes;
  if (shift_ns > 0) {
    notes.push_back(
        fmt::format("Perfetto has no times below 0, so {} ns were added to every time.", shift_ns));
  }
  if (untimed > 0) {
    notes.push_back(
        fmt::format("events left out for lack of times: {}.\n  `warpglass sql` and the Parquet "
                    "export have them.",
                    untimed));
  }
  return notes;
}

}  // namespace wg::exports
