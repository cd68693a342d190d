// Where the processes of one replay meet. Each runs until it needs the end of a collective at which
// another has not yet arrived.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "model/job/model.h"

namespace wg::model::detail {

class Rendezvous {
 public:
  explicit Rendezvous(const Model& model);

  // These two are for the process that Next named last.
  void Arrive(const RankLink& link, int64_t time_ns);
  // When the last rank arrived, on the link's own clock. If one has yet to, this is null, and the
  // process must stop until Next names it again.
  int64_t ReadyAt(const RankLink& link);
  // The process to run, or kNone when all have finished.
  uint32_t Next();

 private:
  struct State {
    uint32_t missing;
    uint32_t waiter = kNone;  // The latest process that stopped for it.
    int64_t ready_ns = -store::kMaxTimeNs;
  };
  struct Rank {
    uint32_t arrived_at = kNone;  // Its latest seat.
    int64_t arrived_ns = 0;
    const RankLink* stopped_at = nullptr;
    uint32_t next_waiter = kNone;  // For the same meeting.
    bool has_moved = false;        // Since the last deadlock.
  };

  void Complete(State& state);
  void BreakDeadlock();

  const Model& model_;
  std::vector<State> meetings_;
  std::vector<bool> arrived_;  // By seat.
  std::vector<Rank> ranks_;    // By process.
  uint32_t running_ = kNone;
  // The last runs first, so that a small group goes on for as long as it can, while its data is in
  // the cache.
  std::vector<uint32_t> runnable_;
  // Only a deadlock needs the stops in order, so only then do the latest join the others.
  std::vector<uint32_t> moved_;
  std::set<std::pair<int64_t, uint32_t>> stops_;  // Their recorded starts and meetings.
};

}  // namespace wg::model::detail
