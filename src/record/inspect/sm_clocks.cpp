#include "record/inspect/sm_clocks.h"

#include <algorithm>
#include <cmath>

#include "store/scan.h"

namespace wg::record {
namespace {

// CUPTI times a kernel by adding instructions to each warp, which shows in one with little work for
// each. Every scheduler issues one a cycle. Waits for memory may hide them all or none, so half
// are taken off.
constexpr double kTracingInstructions = 8.0 / 2;
constexpr double kSchedulersPerSm = 4;
constexpr double kMostTracingShare = 0.1;

double Product(int64_t x, int64_t y, int64_t z) {
  const auto factor = [](int64_t size) { return static_cast<double>(std::max<int64_t>(size, 0)); };
  return factor(x) * factor(y) * factor(z);
}

}  // namespace

SmClocks::SmClocks(const store::Trace& trace) {
  store::Scan<store::SampleRow>(trace, store::kAllColumns, [&](const store::SampleRow& row) {
    if (row.source == "nvml" && row.name == "sm_clock" && row.value > 0) {
      read_ghz_[row.device][row.time_ns] = row.value / 1e3;
    }
  });
  for (const auto& device : store::ReadAll<store::DeviceRow>(trace))
    devices_[device.device] = device;
}

SmClocks::Estimate SmClocks::CyclesOf(const store::KernelRow& launch) const {
  const auto found = devices_.find(launch.device);
  const store::DeviceRow device = found != devices_.end() ? found->second : store::DeviceRow();
  double ghz =
      device.clock_khz > 0 ? static_cast<double>(device.clock_khz) / 1e6 : store::kNullReal;
  const auto series = read_ghz_.find(launch.device);
  if (series != read_ghz_.end()) {
    // A reading stands until the next.
    const auto next = series->second.upper_bound(launch.start_ns);
    ghz = (next == series->second.begin() ? next : std::prev(next))->second;
  }
  double cycles = static_cast<double>(launch.end_ns - launch.start_ns) * ghz;
  if (device.sm_count > 0 && device.warp_size > 0) {
    const double warps = Product(launch.grid_x, launch.grid_y, launch.grid_z) *
                         std::ceil(Product(launch.block_x, launch.block_y, launch.block_z) /
                                   static_cast<double>(device.warp_size));
    const double schedulers = kSchedulersPerSm * static_cast<double>(device.sm_count);
    cycles -= std::min(warps * kTracingInstructions / schedulers, cycles * kMostTracingShare);
  }
  return {cycles, series != read_ghz_.end()};
}

}  // namespace wg::record
