#include "probe/cuda/attaching/right_of_way.h"

#include <pthread.h>

#include <array>
#include <atomic>

#include "os/clock.h"
#include "os/library.h"

namespace wg::probe::cuda {
namespace {

// A reader does not wait for ever: one that holds the lock may be waiting for it.
constexpr int64_t kLongestWaitNs = 20 * os::kMillisecondNs;

std::atomic<int> holders = 0;

// Locks that share a count only make a reader wait for no reason.
std::atomic<int>& WritersWaitingFor(const pthread_rwlock_t* lock) {
  static std::array<std::atomic<int>, 1021> counts;
  return counts[reinterpret_cast<uintptr_t>(lock) % counts.size()];
}

int LockForWriting(pthread_rwlock_t* lock) {
  ++WritersWaitingFor(lock);
  const int result = pthread_rwlock_wrlock(lock);
  --WritersWaitingFor(lock);
  return result;
}

int LockForReading(pthread_rwlock_t* lock) {
  if (const std::atomic<int>& writers = WritersWaitingFor(lock); writers > 0) {
    const int64_t deadline_ns = os::NowNs() + kLongestWaitNs;
    while (writers > 0 && os::NowNs() < deadline_ns) os::SleepNs(50'000);
  }
  return pthread_rwlock_rdlock(lock);
}

void HaveDriverLockWith(int (*read)(pthread_rwlock_t*), int (*write)(pthread_rwlock_t*)) {
  const auto driver = os::Library::Load("libcuda.so.1");
  if (!driver) return;
  driver->Rebind([&](std::string_view name) {
    return reinterpret_cast<void*>(name == "pthread_rwlock_rdlock"   ? read
                                   : name == "pthread_rwlock_wrlock" ? write
                                                                     : nullptr);
  });
}

}  // namespace

RightOfWay::RightOfWay() {
  if (holders++ == 0) HaveDriverLockWith(LockForReading, LockForWriting);
}

RightOfWay::~RightOfWay() {
  if (--holders == 0) HaveDriverLockWith(pthread_rwlock_rdlock, pthread_rwlock_wrlock);
}

}  // namespace wg::probe::cuda
