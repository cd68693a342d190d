// PyTorch runs a backward pass on a thread of its own, whose stack holds none of the user's code.
// The thread that called backward() waits meanwhile, and its frames are those that matter.
#pragma once

#include <cstdint>

#include "probe/session.h"
#include "probe/stacks/python.h"

namespace wg::probe::stacks {

// For one autograd thread.
class BackwardCaller {
 public:
  BackwardCaller(Session& session, const Python& python) : session_(session), python_(python) {}

  // The thread that waits in backward(), whose frames `stack` and `memory` then hold. If none is
  // seen to, as when a program calls the engine itself, it is 0 and they hold those of `likely`.
  // While the thread stays where it is, this is one system call.
  uint32_t Find(uint32_t likely);

  PythonStack stack;
  Memory memory{Memory::kChecked};

 private:
  bool WaitsInBackward(const PythonStack& frames);

  Session& session_;
  const Python& python_;
  uint32_t thread_ = 0;
  uint32_t likely_ = 0;
  WatchedWords watch_;
};

}  // namespace wg::probe::stacks
