#include "record/inspect/sm_clocks.h"

#include "store/scan.h"

namespace wg::record {

SmClocks::SmClocks(const store::Trace& trace) {
  store::Scan<store::SampleRow>(trace, store::kAllColumns, [&](const store::SampleRow& row) {
    if (row.source == "nvml" && row.name == "sm_clock" && row.value > 0) {
      read_ghz_[row.device][row.time_ns] = row.value / 1e3;
    }
  });
  for (const auto& device : store::ReadAll<store::DeviceRow>(trace)) {
    if (device.clock_khz > 0)
      peak_ghz_[device.device] = static_cast<double>(device.clock_khz) / 1e6;
  }
}

SmClocks::Reading SmClocks::At(int64_t device, int64_t time_ns) const {
  if (const auto series = read_ghz_.find(device); series != read_ghz_.end()) {
    // A reading stands until the next.
    const auto next = series->second.upper_bound(time_ns);
    return {(next == series->second.begin() ? next : std::prev(next))->second, true};
  }
  const auto peak = peak_ghz_.find(device);
  return {peak != peak_ghz_.end() ? peak->second : store::kNullReal, false};
}

}  // namespace wg::record
