#pragma once

#include <cstdint>

#include "base/key_map.h"
#include "model/job/model.h"

namespace wg::model {

// A call has told a stream, or the nodes of its graph, to wait for something outside the device.
struct Hold {
  uint32_t call = kNone;
  Cause cause = Cause::kUnknown;
};

// The holds that no task has come after yet. Streams go by their ids, since one may have no tasks.
class StreamHolds {
 public:
  void Put(int64_t stream, Hold hold) {
    if (hold.call != kNone) by_stream_[{stream}] = hold;
  }
  Hold Take(int64_t stream) { return TakeFrom(by_stream_, stream); }
  Hold TakeAny() {
    const Hold any = by_stream_.empty() ? Hold() : by_stream_.begin()->second;
    by_stream_.clear();
    return any;
  }

  // An event passes the hold of the stream that recorded it on to whatever waits for it.
  void OnRecord(int64_t correlation, int64_t stream) {
    if (const auto held = by_stream_.find({stream}); held != by_stream_.end()) {
      by_record_[{correlation}] = held->second;
    }
  }
  Hold TakeOfRecord(int64_t correlation) { return TakeFrom(by_record_, correlation); }

 private:
  static Hold TakeFrom(KeyMap<1, Hold>& holds, int64_t key) {
    const auto found = holds.empty() ? holds.end() : holds.find({key});
    if (found == holds.end()) return {};
    const Hold hold = found->second;
    holds.erase(found);
    return hold;
  }

  KeyMap<1, Hold> by_stream_;
  KeyMap<1, Hold> by_record_;
};

}  // namespace wg::model
