// CUPTI reports copies between GPUs as a kind of their own, and while that is on, each node of a
// graph takes up to 40% longer. So it is turned on only as the first such copy may be made.
#pragma once

#include <atomic>
#include <functional>

#include "probe/cuda/driver_calls.h"

namespace wg::probe::cuda {

// Whether `address` may be in the memory of another GPU than the calling thread's.
bool MayBeOnAnotherGpu(const DriverCalls& driver, CUdeviceptr address);

class PeerCopies {
 public:
  // For a process that sees several GPUs. Any other makes no such copies.
  void Expect(std::function<void()> turn_on) {
    turn_on_ = std::move(turn_on);
    awaited_ = true;
  }
  bool awaited() const { return awaited_.load(std::memory_order_acquire); }
  // Before the call that may make one.
  void OnFirst() {
    turn_on_();
    awaited_ = false;
  }

 private:
  std::function<void()> turn_on_;
  std::atomic<bool> awaited_ = false;
};

}  // namespace wg::probe::cuda
