#include "probe/cuda/attaching/right_of_way.h"

#include <pthread.h>

#include <atomic>

#include "os/clock.h"
#include "os/library.h"

namespace wg::probe::cuda {
namespace {

// A reader does not wait for ever: one that holds the lock may be waiting for it.
constexpr int64_t kLongestWaitNs = 20 * os::kMillisecondNs;

constinit thread_local bool goes_first = false;
std::atomic<pthread_rwlock_t*> wanted = nullptr;

int LockForWriting(pthread_rwlock_t* lock) {
  if (!goes_first) return pthread_rwlock_wrlock(lock);
  wanted = lock;
  const int result = pthread_rwlock_wrlock(lock);
  wanted = nullptr;
  return result;
}

int LockForReading(pthread_rwlock_t* lock) {
  if (wanted == lock) {
    const int64_t deadline_ns = os::NowNs() + kLongestWaitNs;
    while (wanted == lock && os::NowNs() < deadline_ns) os::SleepNs(50'000);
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
  goes_first = true;
  HaveDriverLockWith(LockForReading, LockForWriting);
}

RightOfWay::~RightOfWay() {
  HaveDriverLockWith(pthread_rwlock_rdlock, pthread_rwlock_wrlock);
  goes_first = false;
}

}  // namespace wg::probe::cuda
