#include "record/devices/device_clocks.h"

#include <algorithm>

namespace wg::record {

void DeviceClocks::Add(const wire::DeviceClock& reading) {
  if (reading.device_ns == 0) return;
  const int64_t earliest_ns = scope_.run.clock.ToNs(reading.earliest_ticks);
  const int64_t latest_ns = std::max(earliest_ns, scope_.run.clock.ToNs(reading.latest_ticks));
  const auto [entry, is_new] = clocks_.try_emplace(reading.device);
  Clock& clock = entry->second;
  const auto mapped_ns = static_cast<int64_t>(reading.device_ns + clock.offset_ns);
  const int64_t time_ns = is_new ? earliest_ns : std::clamp(mapped_ns, earliest_ns, latest_ns);
  clock.offset_ns = time_ns - reading.device_ns;
  if (is_new || time_ns > clock.written_ns + os::kSecondNs) {
    clock.written_ns = time_ns;
    scope_.run.sink.Add(store::ClockRow{scope_.run.host, time_ns, "device",
                                        scope_.DeviceNumber(reading.device),
                                        static_cast<int64_t>(reading.device_ns)});
  }
}

std::optional<int64_t> DeviceClocks::ToNs(uint16_t device, uint64_t device_ns) const {
  const auto clock = clocks_.find(device);
  if (clock == clocks_.end()) return std::nullopt;
  return static_cast<int64_t>(device_ns + clock->second.offset_ns);
}

}  // namespace wg::record
