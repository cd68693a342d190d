#pragma once

#include "os/library.h"

namespace wg::probe::cuda {

// While this lives, the memory that `library` frees stays valid. It is given back soon after the
// last thread has left the CallGate. Those threads wait inside CUPTI's callbacks, and on their way
// out CUPTI writes to what cuptiFinalize has freed.
class Quarantine {
 public:
  explicit Quarantine(const os::Library& library);
  Quarantine(const Quarantine&) = delete;
  Quarantine& operator=(const Quarantine&) = delete;
  ~Quarantine();

 private:
  const os::Library& library_;
};

// Waits until those threads are out. If CUPTI were started again before that, they would crash.
void AwaitEndOfQuarantine();

}  // namespace wg::probe::cuda
