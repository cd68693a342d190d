#pragma once

#include <atomic>

#include "os/clock.h"

namespace wg::probe::cuda {

// If CUPTI's kernel records are turned on while a thread is inside a launch, that thread may get no
// more of them, for good. So other threads wait before their next launch meanwhile.
class LaunchGate {
 public:
  // A launch takes a few microseconds, but much longer if it waits for other threads' launches.
  static constexpr int64_t kLaunchesEndNs = 300'000;
  static constexpr int64_t kSlowLaunchesEndNs = 10 * os::kMillisecondNs;

  // Closed while this lives.
  class Closed {
   public:
    // It waits for the launches in progress to end: counting them would slow every one.
    explicit Closed(int64_t wait_ns = kLaunchesEndNs) {
      ++closed_here;
      if (closed++ == 0) os::SleepNs(wait_ns);
    }
    Closed(const Closed&) = delete;
    Closed& operator=(const Closed&) = delete;
    ~Closed() {
      --closed;
      --closed_here;
    }
  };

  static bool is_closed() { return closed.load(std::memory_order_relaxed) > 0; }

  // Not for ever, since whoever closed it may need a lock that this thread holds.
  static void Await() {
    const int64_t deadline_ns = os::NowNs() + kLongestWaitNs;
    while (closed_here == 0 && is_closed() && os::NowNs() < deadline_ns) os::SleepNs(20'000);
  }

 private:
  static constexpr int64_t kLongestWaitNs = 2 * os::kSecondNs;

  static inline std::atomic<int> closed = 0;
  static inline constinit thread_local int closed_here = 0;
};

}  // namespace wg::probe::cuda
