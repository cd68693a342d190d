// The rule for which ranges hold a piece of work. A range holds the work whose call begins in
// [start_ns, end_ns) on its thread, whether or not ranges nest. Work also inherits the ranges of
// its origin: the caller of backward() for PyTorch's autograd thread, the capture for a graph's
// node. RangeIndex and RangeSweep find the ranges that are open at these moments.
#pragma once

#include <cstdint>

#include "base/key_map.h"
#include "model/work.h"

namespace wg::model {

// Stands for every thread of a process, in a range that another thread closed.
inline constexpr int64_t kAnyThread = kNever;

// A point in a thread's life.
struct Moment {
  // Visits the threads whose open ranges apply, the innermost first.
  void ForEachThread(auto&& visit) const {
    visit(thread);
    if (caller != thread) visit(caller);
    visit(kAnyThread);
  }

  int64_t process;
  int64_t thread;
  int64_t time_ns;          // If it is null, no range is open.
  int64_t caller = thread;  // The thread that waits for this one in backward(), if one does.
};

struct WorkMoments {
  Moment launch;
  Moment capture;  // With a null time unless the work is a node of a captured graph.
};

class Origins {
 public:
  Origins() = default;
  explicit Origins(const store::Trace& trace);

  // For work whose call is `launch` and whose column `origin` has this value.
  WorkMoments Of(Moment launch, int64_t origin) const;
  WorkMoments Of(const Work& work) const {
    return Of({work.process, work.thread, work.call_start_ns}, work.origin);
  }

  // By process and origin. A backward pass has a null time.
  const KeyMap<2, Moment>& all() const { return moments_; }

 private:
  KeyMap<2, Moment> moments_;
};

}  // namespace wg::model
