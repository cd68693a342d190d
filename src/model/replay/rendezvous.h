// Where the processes of one replay meet. Each runs until it needs the end of a collective at which
// another has not yet arrived.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <vector>

#include "model/job/model.h"

namespace wg::model::detail {

class Rendezvous {
 public:
  explicit Rendezvous(const Model& model);

  void Arrive(const RankLink& link, int64_t time_ns);
  // When the last rank arrived, on the link's own clock. If one has yet to, this is null, and the
  // process must stop until Next names it again.
  int64_t ReadyAt(const RankLink& link);
  // The process to run, or kNone when all have finished.
  uint32_t Next();

 private:
  struct State {
    uint32_t missing;
    int64_t ready_ns = -store::kMaxTimeNs;
  };

  void Complete(uint32_t meeting);
  void BreakDeadlock();

  const Model& model_;
  std::vector<State> meetings_;
  std::vector<bool> arrived_;         // By seat.
  std::vector<int64_t> shifts_ns_;    // By process: how much later than recorded it last arrived.
  std::vector<uint32_t> stopped_at_;  // By process: a seat, or kNone.
  std::set<std::pair<int64_t, uint32_t>> stopped_;  // Their recorded starts and meetings.
  std::deque<uint32_t> runnable_;
};

}  // namespace wg::model::detail
