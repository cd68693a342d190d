// The probe's hand in the driver's reader-writer locks, while it starts or finalises CUPTI. Those
// take a lock for writing that launches take for reading.
#pragma once

#include <cstdint>

namespace wg::probe::cuda {

// The driver lets readers go first, so beside a few busy threads the writer would wait for ever.
// While one of these lives, the readers wait instead.
class RightOfWay {
 public:
  RightOfWay();
  RightOfWay(const RightOfWay&) = delete;
  RightOfWay& operator=(const RightOfWay&) = delete;
  ~RightOfWay();
};

// While this lives, other threads wait at the first lock of a call. That stops launches when CUPTI
// makes no callbacks. They go on after `longest_ns`, in case this thread needs one of them.
class DriverToItself {
 public:
  explicit DriverToItself(int64_t longest_ns);
  DriverToItself(const DriverToItself&) = delete;
  DriverToItself& operator=(const DriverToItself&) = delete;
  ~DriverToItself();

 private:
  RightOfWay first_;
};

}  // namespace wg::probe::cuda
