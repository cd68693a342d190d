// Only GPU work has an origin in the trace. The rest of what an autograd thread does (its calls,
// operators and samples) is for the same caller of backward() as the next work that it launches.
#pragma once

#include <cstdint>
#include <vector>

#include "model/ranges/origins.h"

namespace wg::model {

class BackwardCallers {
 public:
  // It reads the selected work only if a process has several callers, or unnamed autograd threads.
  explicit BackwardCallers(const Selection& selection);

  // The thread that waits in backward() for this one. For any other thread, the thread itself.
  int64_t Of(int64_t process, int64_t thread, int64_t time_ns) const;

 private:
  // Consecutive launches for one caller.
  struct Stretch {
    int64_t last_launch_ns;
    int64_t caller;
  };

  void ReadLaunches(const Selection& selection, const Origins& origins);

  KeyMap<2, std::vector<Stretch>> threads_;  // By process and autograd thread.
};

}  // namespace wg::model
