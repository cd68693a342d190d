#include "record/devices/device_registry.h"

#include <fmt/core.h>

#include "base/text.h"
#include "record/assemble/wire_text.h"

namespace wg::record {
namespace {

int64_t Known(uint64_t figure) { return figure == 0 ? store::kNull : static_cast<int64_t>(figure); }

}  // namespace

int64_t DeviceRegistry::Add(const nvidia::Gpu& gpu, const std::string& driver) {
  Entry& entry = Find(gpu.uuid.empty() ? fmt::format("gpu {}", gpu.index) : gpu.uuid, gpu.index);
  if (entry.key != 0) return entry.row.device;
  entry.name = gpu.name;
  entry.uuid = gpu.uuid;
  entry.driver = driver;
  entry.row.api = "cuda";
  return Write(entry);
}

int64_t DeviceRegistry::Add(const wire::BackEnd& back_end, const wire::Device& device,
                            std::string_view text) {
  const int ordinal = std::max(0, device.device - back_end.first_device);
  const std::string_view name = TakeUntil(text, '\0');
  const std::string_view uuid = TakeUntil(text, '\0');
  Entry& entry =
      Find(uuid.empty() ? fmt::format("{} {}", device.device, name) : std::string(uuid), ordinal);
  // Two back ends may describe one GPU, and the one that knows more of it counts.
  if (device.compute_major == 0 && entry.row.compute_major != store::kNull) return entry.row.device;
  entry.name = name;
  entry.api = TextOf(back_end.name);
  entry.uuid = uuid;
  if (entry.driver.find(text) == std::string::npos) {
    entry.driver =
        entry.driver.empty() ? std::string(text) : fmt::format("{}, {}", entry.driver, text);
  }
  const bool has_capability = device.compute_major != 0;
  entry.row = {.device = entry.row.device,
               .api = entry.api,
               .compute_major = Known(device.compute_major),
               .compute_minor = has_capability ? device.compute_minor : store::kNull,
               .sm_count = Known(device.sm_count),
               .clock_khz = Known(device.clock_khz),
               .memory_bytes = Known(device.memory_bytes),
               .memory_clock_khz = Known(device.memory_clock_khz),
               .memory_bus_bits = Known(device.memory_bus_bits),
               .l2_bytes = Known(device.l2_bytes),
               .threads_per_sm = Known(device.threads_per_sm),
               .registers_per_sm = Known(device.registers_per_sm),
               .shared_bytes_per_sm = Known(device.shared_bytes_per_sm),
               .warp_size = Known(device.warp_size != 0 ? device.warp_size : back_end.warp_size)};
  return Write(entry);
}

DeviceRegistry::Entry& DeviceRegistry::Find(const std::string& identity, int64_t wanted_number) {
  for (auto& [number, entry] : devices_) {
    if (entry.identity == identity) return entry;
  }
  const int64_t number =
      devices_.contains(wanted_number) ? devices_.rbegin()->first + 1 : wanted_number;
  return devices_[number] = {.identity = identity, .row = {.device = number}};
}

int64_t DeviceRegistry::Write(Entry& entry) {
  entry.row.name = entry.name;
  entry.row.host = host_;
  entry.row.uuid = entry.uuid;
  entry.row.driver = entry.driver;
  sink_.AddOpen(entry.row, entry.key);
  return entry.row.device;
}

void DeviceRegistry::Finish() {
  for (const auto& [number, entry] : devices_) sink_.AddFinal(entry.row, entry.key);
}

}  // namespace wg::record
