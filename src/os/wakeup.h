#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "os/clock.h"

namespace wg::os {

// Wakes one thread, also from a signal handler or, in shared memory, from another process. A
// semaphore could, but before glibc 2.30 its timeout follows the time of day, which may be set
// back.
class Wakeup {
 public:
  void Send() {
    const int program_errno = errno;
    if (sent_.exchange(1) == 0) syscall(SYS_futex, &sent_, FUTEX_WAKE, 1);
    errno = program_errno;
  }

  // Whether one has been sent since the last call.
  bool Await(int64_t patience_ns) {
    const timespec patience = ToTimespec(patience_ns);
    if (patience_ns > 0) syscall(SYS_futex, &sent_, FUTEX_WAIT, 0, &patience);
    return sent_.exchange(0) != 0;
  }

 private:
  std::atomic<uint32_t> sent_ = 0;
};

}  // namespace wg::os
