#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "record/assemble/process_scope.h"
#include "record/assemble/progress_marks.h"

namespace wg::record {

// Writes the syncs table, tying each wait for an event to the call that last recorded that event.
// The two may be in different threads, whose records arrive in no order, so they wait here until
// all that came before them is in.
class SyncEdges {
 public:
  struct Sync {
    wire::Role role;
    uint16_t device;
    uint64_t event;  // Its handle.
    store::SyncRow row;
  };

  SyncEdges(ProcessScope& scope, ProgressMarks& progress) : scope_(scope), progress_(progress) {}

  void Add(const Sync& sync) { waiting_.push_back(sync); }
  // No more syncs will come that began before `time_ns` and have ended by then.
  void Resolve(int64_t time_ns);

 private:
  struct Event {
    int64_t number = 0;
    int64_t correlation = store::kNull;  // The rest describes its last record.
    int64_t start_ns = 0;
    uint32_t stream = 0;
    uint16_t device = 0;
  };

  void Write(Sync& sync);

  ProcessScope& scope_;
  ProgressMarks& progress_;
  std::vector<Sync> waiting_;
  std::unordered_map<uint64_t, Event> events_;
  int64_t event_count_ = 0;
};

}  // namespace wg::record
