// The processes of a job that is being ended. A process group would not do: torchrun and mpirun
// give each worker one of its own. One that was seen once is followed even after its parent has
// gone.
#pragma once

#include <sys/types.h>

#include <map>

#include "os/process_info.h"

namespace wg::os {

class ProcessTree {
 public:
  // Forgets those that have ended, and adds all below the rest and below `root`, unless that is 0.
  // `spared` is left out, with all below it.
  void Update(pid_t root, pid_t spared);
  // Forgets any that we may not signal, since it would be waited for in vain.
  void Signal(int signal);
  bool empty() const { return members_.empty(); }

 private:
  std::map<pid_t, ProcessWatch> members_;
};

}  // namespace wg::os
