#include "probe/cuda/attaching/right_of_way.h"

#include <pthread.h>

#include <array>
#include <atomic>

#include "os/clock.h"
#include "os/library.h"

namespace wg::probe::cuda {
namespace {

using LockFunction = int (*)(pthread_rwlock_t*);

// A reader does not wait for ever: one that holds the lock may be waiting for it.
constexpr int64_t kLongestGivingWayNs = 20 * os::kMillisecondNs;
constexpr int64_t kLookPeriodNs = 50'000;

std::atomic<int> holders = 0;
std::atomic<uint32_t> times_taken = 0;
constinit thread_local int held_here = 0;
std::atomic<int64_t> others_wait_until_ns = 0;

// How many locks this thread has taken since the right of way was, and still has.
int& OwnLocks() {
  static constinit thread_local int count = 0;
  static constinit thread_local uint32_t counted_in = 0;
  if (counted_in != times_taken) count = 0;
  counted_in = times_taken;
  return count;
}

// Locks that share a count only make a reader wait for no reason.
std::atomic<int>& WritersWaitingFor(const pthread_rwlock_t* lock) {
  static std::array<std::atomic<int>, 1021> counts;
  return counts[reinterpret_cast<uintptr_t>(lock) % counts.size()];
}

void BeforeLock() {
  if (OwnLocks()++ > 0 || held_here > 0) return;
  while (others_wait_until_ns != 0 && os::NowNs() < others_wait_until_ns)
    os::SleepNs(kLookPeriodNs);
}

int LockForWriting(pthread_rwlock_t* lock) {
  BeforeLock();
  ++WritersWaitingFor(lock);
  const int result = pthread_rwlock_wrlock(lock);
  --WritersWaitingFor(lock);
  return result;
}

int LockForReading(pthread_rwlock_t* lock) {
  BeforeLock();
  if (const std::atomic<int>& writers = WritersWaitingFor(lock); writers > 0) {
    const int64_t deadline_ns = os::NowNs() + kLongestGivingWayNs;
    while (writers > 0 && os::NowNs() < deadline_ns) os::SleepNs(kLookPeriodNs);
  }
  return pthread_rwlock_rdlock(lock);
}

int Unlock(pthread_rwlock_t* lock) {
  if (int& count = OwnLocks(); count > 0) --count;
  return pthread_rwlock_unlock(lock);
}

void HaveDriverLockWith(LockFunction read, LockFunction write, LockFunction unlock) {
  const auto driver = os::Library::Load("libcuda.so.1");
  if (!driver) return;
  driver->Rebind([&](std::string_view name) {
    return reinterpret_cast<void*>(name == "pthread_rwlock_rdlock"   ? read
                                   : name == "pthread_rwlock_wrlock" ? write
                                   : name == "pthread_rwlock_unlock" ? unlock
                                                                     : nullptr);
  });
}

}  // namespace

RightOfWay::RightOfWay() {
  ++held_here;
  if (holders++ > 0) return;
  HaveDriverLockWith(LockForReading, LockForWriting, Unlock);
  ++times_taken;  // A lock may have been counted before its unlocking could be.
}

RightOfWay::~RightOfWay() {
  --held_here;
  if (--holders == 0)
    HaveDriverLockWith(pthread_rwlock_rdlock, pthread_rwlock_wrlock, pthread_rwlock_unlock);
}

DriverToItself::DriverToItself(int64_t longest_ns) {
  others_wait_until_ns = os::NowNs() + longest_ns;
}

DriverToItself::~DriverToItself() { others_wait_until_ns = 0; }

}  // namespace wg::probe::cuda
