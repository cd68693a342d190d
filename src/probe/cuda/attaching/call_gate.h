// Makes the program's threads wait before their next CUDA call, while CUPTI is being switched. If
// kernel records are turned on while a thread is inside a launch, that thread may get no more of
// them, for good. And CUPTI can be finalised only while no thread is inside a call.
#pragma once

#include <atomic>
#include <cstdint>

#include "os/clock.h"

namespace wg::probe::cuda {

// Each class includes those after it: a gate for kWork also stops launches.
enum class CallClass : uint8_t { kNone, kAny, kWork, kLaunch };

class CallGate {
 public:
  // The call that a thread is in. Only that thread sets it, so a call costs two plain stores.
  using Presence = std::atomic<CallClass>;

  // Long enough for other threads to see a closed gate, and for a launch to end.
  static constexpr int64_t kSettleNs = 300'000;
  // Threads do not wait for ever, since whoever closed the gate may need a lock that they hold.
  static constexpr int64_t kLongestWaitNs = 2 * os::kSecondNs;

  // Closed to `calls` while this lives. `settle_ns` is for the calls in progress that began unseen.
  class Closed {
   public:
    explicit Closed(CallClass calls, int64_t settle_ns = kSettleNs,
                    int64_t longest_ns = kLongestWaitNs);
    Closed(const Closed&) = delete;
    Closed& operator=(const Closed&) = delete;
    ~Closed();

   private:
    std::atomic<int>& closers_;
  };

  // The calling thread's, which lasts as long as the thread.
  static Presence& OwnPresence();
  // For when the ends of the calls in progress may have gone unseen.
  static void ForgetCalls();

  static bool is_closed() { return closed.load(std::memory_order_relaxed) > 0; }
  // Waits while the gate is closed to `call`. Meanwhile the thread counts as outside any call.
  static void Pass(CallClass call, Presence& presence);

  // Waits until no other thread is inside one of `calls`. False if the deadline came first.
  static bool AwaitEndOf(CallClass calls, int64_t deadline_ns);
  // The threads that are in Pass.
  static int waiting() { return waiters; }

 private:
  static inline std::atomic<int> closed = 0;
  static inline std::atomic<int> waiters = 0;
};

}  // namespace wg::probe::cuda
