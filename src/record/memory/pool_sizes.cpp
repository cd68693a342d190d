#include "record/memory/pool_sizes.h"

#include <algorithm>

namespace wg::record {
namespace {

// CUPTI's records arrive late, but sooner than this.
constexpr int64_t kRepeatNs = os::kSecondNs;

int64_t PossibleBytes(uint64_t bytes) {
  return static_cast<int64_t>(std::min(bytes, uint64_t{1} << 44));
}

}  // namespace

void PoolSizes::OnStreamPool(uint16_t device, int64_t time_ns, uint64_t pool, uint64_t bytes) {
  if (!scope_.run.settings.memory) return;  // Then CUPTI does not say when one shrinks.
  // Each thread's records come in a buffer of their own, so an older size may come last.
  Pool& known = devices_[device].pools[pool];
  if (time_ns >= known.time_ns) Resize(device, known, time_ns, PossibleBytes(bytes));
}

void PoolSizes::OnGraphPiece(uint16_t device, int64_t time_ns, uint64_t bytes, bool is_free) {
  if (!scope_.run.settings.memory) return;
  Pool& pool = devices_[device].pools[0];
  const int64_t change = is_free ? -PossibleBytes(bytes) : PossibleBytes(bytes);
  Resize(device, pool, time_ns, PossibleBytes(std::max<int64_t>(pool.bytes + change, 0)));
}

void PoolSizes::Resize(uint16_t device, Pool& pool, int64_t time_ns, int64_t bytes) {
  const int64_t change = bytes - pool.bytes;
  pool = {time_ns, bytes};
  devices_[device].bytes += change;
  if (change != 0) Write(device, time_ns);
}

void PoolSizes::Checkpoint() {
  const int64_t settled_ns = scope_.run.clock.now_ns() - kRepeatNs;
  for (const auto& [number, device] : devices_) {
    if (device.bytes > 0 && device.written_ns <= settled_ns - kRepeatNs) Write(number, settled_ns);
  }
}

void PoolSizes::Write(uint16_t device, int64_t time_ns) {
  Device& known = devices_[device];
  known.written_ns = std::max(time_ns, known.written_ns + 1);
  scope_.run.sink.Add(store::SampleRow{"pool_memory", known.written_ns,
                                       static_cast<double>(known.bytes), "bytes", "cuda",
                                       scope_.DeviceNumber(device), scope_.process});
}

}  // namespace wg::record
