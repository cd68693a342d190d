// Walks through time, telling which ranges are open as each piece of work is launched. It keeps
// only the open ranges in memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/ranges/range_index.h"

namespace wg::model {

class RangeSweep {
 public:
  virtual ~RangeSweep() = default;

  // Every range that is opened is closed. Work whose call is unknown comes last, when none is open.
  // A sweep that resumes at `from_ns` skips what was launched earlier, and the chunks that end
  // earlier, but for those with a range that the recorder left open.
  void Run(const Selection& of_ranges, const Selection& of_work, int64_t from_ns = -kNever);

 protected:
  virtual bool LeavesOut(const HostRange& /*range*/) const { return false; }
  virtual void Open(const HostRange& range) = 0;
  virtual void Close(const HostRange& range) = 0;
  // The work is held by the open ranges of `moments.launch`, and by CapturedIn(moments).
  virtual void Launch(const Work& work, const WorkMoments& moments) = 0;

  // The ranges in which a graph's node was captured, the innermost first.
  std::vector<const RangeIndex::Entry*> CapturedIn(const WorkMoments& moments);

 private:
  const Selection* of_ranges_ = nullptr;
  Origins origins_;
  std::optional<RangeIndex> around_captures_;
};

}  // namespace wg::model
