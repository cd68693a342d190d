// Finds the kernel launches whose kernel the source lacks, as when its buffers overflowed. What the
// GPU did then is not known, so that time goes into the `unobserved` table.
#pragma once

#include <cstdint>
#include <map>

#include "import/call_join.h"
#include "store/row_sink.h"

namespace wg::import {

class LostLaunches {
 public:
  // The program's own calls, in order of time.
  void OnCall(const JoinKey& key, const store::CallRow& call);
  // `start_ns` is null for work with no times.
  void OnWork(const JoinKey& key, int64_t start_ns);
  // Returns how many launches have no kernel. With `only_last`, those that a kernel follows do not
  // count.
  int64_t Write(store::RowSink& sink, bool only_last);

 private:
  struct Entry {
    JoinKey key;
    int64_t start_ns;
    int64_t process;
    // If not, its kernel is missed only in a source with no work at all.
    bool is_traceable = true;
  };
  struct ByKey {
    JoinKey operator()(const Entry& entry) const { return entry.key; }
  };

  store::Spool<Entry, ByKey> launches_, work_;
  std::map<int64_t, int64_t> open_captures_;  // By process.
  bool can_tell_ = true;
};

}  // namespace wg::import
