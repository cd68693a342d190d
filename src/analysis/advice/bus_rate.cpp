#include "analysis/advice/bus_rate.h"

#include "analysis/advice/flagged_calls.h"

namespace wg::analysis::explain {

BusRate PinnedRate(const Model& model) {
  constexpr float kLargeBytes = 1 << 20;
  double bytes = 0, time_ns = 0;
  for (const Process& process : model.processes) {
    for (const NotableCall& notable : process.notable_calls) {
      const Task* copy = CopyAt(process, notable);
      if (copy == nullptr || copy->pageable || copy->size < kLargeBytes) continue;
      bytes += copy->size;
      time_ns += static_cast<double>(copy->duration_ns());
    }
  }
  if (time_ns > 0) return {bytes / time_ns, true};
  int64_t major = kNull;
  model.selection.Scan<store::DeviceRow>(store::kAllColumns, [&](const auto& device) {
    // AMD numbers its generations otherwise.
    if (device.api != "hip") major = std::max(major, device.compute_major);
  });
  // About four fifths of the 63, 31.5 and 15.75 GB/s of 16 lanes of PCIe 5, 4 and 3.
  return {major >= 9 ? 52.0 : major == 8 ? 24.0 : 12.0, false};
}

}  // namespace wg::analysis::explain
