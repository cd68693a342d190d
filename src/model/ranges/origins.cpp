#include "model/ranges/origins.h"

#include "store/scan.h"

namespace wg::model {

using store::OriginRow;

Origins::Origins(const store::Trace& trace) {
  store::Scan<OriginRow>(trace, store::kAllColumns, [&](const OriginRow& row) {
    if (row.origin == kNull) return;
    moments_[{row.process, row.origin}] = {row.process, row.thread, row.time_ns};
  });
  store::Scan<OriginRow>(trace, store::kAllColumns, [&](const OriginRow& row) {
    const auto parent = moments_.find({row.process, row.parent});
    if (row.origin == kNull || parent == moments_.end()) return;
    moments_.at({row.process, row.origin}).caller = parent->second.thread;
  });
}

WorkMoments Origins::Of(Moment launch, int64_t origin) const {
  Moment capture{launch.process, launch.thread, kNull};
  const auto found = origin == kNull ? moments_.end() : moments_.find({launch.process, origin});
  if (found == moments_.end()) return {launch, capture};
  if (found->second.time_ns == kNull) {
    launch.caller = found->second.thread;
  } else {
    capture = found->second;
    // An autograd thread that replays its own graph is still working for its caller.
    if (capture.thread == launch.thread) launch.caller = capture.caller;
  }
  return {launch, capture};
}

}  // namespace wg::model
