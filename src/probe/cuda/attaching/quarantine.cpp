#include "probe/cuda/attaching/quarantine.h"

#include <atomic>
#include <cstdlib>
#include <utility>
#include <vector>

#include "os/thread.h"
#include "probe/cuda/attaching/call_gate.h"
#include "probe/guard.h"

namespace wg::probe::cuda {
namespace {

// From the gate to the end of CUPTI's callback is a microsecond, unless the thread loses its core.
constexpr int64_t kWayOutNs = 100 * os::kMillisecondNs;
constexpr int64_t kLongestWaitNs = 5 * os::kSecondNs;

std::mutex mutex;
auto& kept = *new std::vector<void*>;
std::atomic<bool> in_force = false;

void Keep(void* block) {
  const std::lock_guard lock(mutex);
  Guarded([&] { kept.push_back(block); });
}

void HaveItFreeWith(const os::Library& library, void (*function)(void*)) {
  library.Rebind([&](std::string_view name) {
    return name == "free" ? reinterpret_cast<void*>(function) : nullptr;
  });
}

void Lift() {
  while (CallGate::is_closed() || CallGate::waiting() > 0) os::SleepNs(os::kMillisecondNs);
  os::SleepNs(kWayOutNs);
  const std::lock_guard lock(mutex);
  for (void* block : std::exchange(kept, {})) std::free(block);
  in_force = false;
}

}  // namespace

Quarantine::Quarantine(const os::Library& library) : library_(library) {
  HaveItFreeWith(library_, Keep);
}

Quarantine::~Quarantine() {
  HaveItFreeWith(library_, std::free);
  in_force = true;
  // Without a thread, the blocks wait for the next time.
  bool started = false;
  Guarded([&] { started = os::StartBackgroundThread("warpglass-free", Lift); });
  if (!started) in_force = false;
}

void AwaitEndOfQuarantine() {
  const int64_t deadline_ns = os::NowNs() + kLongestWaitNs;
  while (in_force && os::NowNs() < deadline_ns) os::SleepNs(os::kMillisecondNs);
}

}  // namespace wg::probe::cuda
