#include "probe/thread_ids.h"

#include <pthread.h>

#include <array>
#include <atomic>

#include "os/thread.h"

namespace wg::probe {
namespace {

struct Slot {
  std::atomic<uint64_t> ids;  // The pthread's in the upper half, the system's in the lower.
  std::atomic<uint64_t> since_ticks;
};

constexpr int kSlotBits = 12;
constinit std::array<Slot, 1 << kSlotBits> slots{};

Slot& SlotOf(uint32_t pthread_id) { return slots[(pthread_id * 0x9e3779b9U) >> (32 - kSlotBits)]; }

}  // namespace

void RememberThisThread(uint64_t ticks) {
  const auto pthread_id = static_cast<uint32_t>(pthread_self());
  Slot& slot = SlotOf(pthread_id);
  // A new thread often gets the pthread_t of one that has ended, whose records may still come.
  if (slot.ids != 0) slot.since_ticks = ticks;
  slot.ids = uint64_t{pthread_id} << 32 | static_cast<uint32_t>(os::ThreadId());
}

uint32_t SystemThreadId(uint32_t pthread_id, uint64_t ticks) {
  const Slot& slot = SlotOf(pthread_id);
  const uint64_t ids = slot.ids;
  return ids >> 32 == pthread_id && ticks >= slot.since_ticks ? static_cast<uint32_t>(ids) : 0;
}

}  // namespace wg::probe
