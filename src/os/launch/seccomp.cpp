#include "os/launch/seccomp.h"
#include "os/launch/open_descriptors.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <initializer_list>

namespace wg::os {

bool KilledForSampling() {
  if (prctl(PR_GET_SECCOMP) <= 0) return false;
  // A fork whose end raises no signal, so that it can be waited for even if SIGCHLD is ignored.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    for (const int call : {SYS_process_vm_readv, SYS_perf_event_open, kCloseRangeCall})
      syscall(call, -1, 0, 0, 0, 0, 0);
    _exit(0);
  }
  int status = 0;
  while (child > 0 && waitpid(child, &status, __WCLONE) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status);
}

}  // namespace wg::os
