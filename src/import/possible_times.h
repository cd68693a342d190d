// Tells which times can belong to a run. Tools write 0 for a time that they never learned, and a
// faulty clock or an overflow gives one that is years away. One such time would stretch the run,
// and spoil every share of it.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "store/cell.h"

namespace wg::import {

class PossibleTimes {
 public:
  // Takes the times of every event. An instant has a null end.
  void Note(int64_t start_ns, int64_t end_ns, bool is_work);
  // After the last event.
  void Settle();

  bool Allow(int64_t time_ns) const {
    return time_ns >= first_ns_ && time_ns <= last_ns_ && (time_ns != 0 || allows_zero_);
  }

 private:
  using Weight = std::pair<int64_t, int64_t>;  // GPU work, and all events.

  Weight& WeightAt(int64_t time_ns);

  std::map<int64_t, Weight> periods_;
  int64_t first_start_ns_ = store::kNull;  // Apart from 0.
  int64_t first_ns_ = -store::kMaxTimeNs;
  int64_t last_ns_ = store::kMaxTimeNs;
  bool allows_zero_ = true;
};

}  // namespace wg::import
