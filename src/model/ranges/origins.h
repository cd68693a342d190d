// Work is also inside the ranges that were open at its origin: the call of backward() for PyTorch's
// autograd thread, the capture for a graph's node.
#pragma once

#include <cstdint>

#include "base/key_map.h"
#include "store/scan.h"

namespace wg::model {

class Origins {
 public:
  Origins() = default;
  explicit Origins(const store::Trace& trace) {
    store::Scan<store::OriginRow>(trace, store::kAllColumns, [&](const store::OriginRow& row) {
      if (row.origin == store::kNull) return;
      origins_[{row.process, row.origin}] = {row.thread, row.time_ns, row.parent};
    });
  }

  bool empty() const { return origins_.empty(); }

  // Calls `visit(thread, time_ns)` for the origin of work whose call began at `time_ns`, and for
  // those that it inherits from. An origin with no time of its own has that of its heir.
  template <class Visit>
  void ForEachMoment(int64_t process, int64_t origin, int64_t time_ns, Visit&& visit) const {
    for (int step = 0; step < kLongestChain; ++step) {
      const auto found = origins_.find({process, origin});
      if (found == origins_.end()) return;
      if (found->second.time_ns != store::kNull) time_ns = found->second.time_ns;
      if (time_ns != store::kNull) visit(found->second.thread, time_ns);
      origin = found->second.parent;
    }
  }

  // Calls `visit(process, origin)` for each.
  template <class Visit>
  void ForEach(Visit&& visit) const {
    for (const auto& [key, origin] : origins_) visit(key[0], key[1]);
  }

 private:
  static constexpr int kLongestChain = 4;  // A damaged file may hold a loop.

  struct Origin {
    int64_t thread;
    int64_t time_ns;
    int64_t parent;
  };

  KeyMap<2, Origin> origins_;
};

}  // namespace wg::model
