// Where each rank's time went: computing, waiting for other ranks, or transferring. A long job is
// taken a stretch at a time, so that the memory for its collectives is bounded.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/key_map.h"
#include "collectives/traffic.h"
#include "model/job/limits.h"
#include "model/observed_time.h"

namespace wg::model {

struct CallCost {
  // The parts of its time in which its device neither computed nor was in an earlier collective.
  int64_t exposed_wait_ns = 0;
  int64_t exposed_transfer_ns = 0;
  // The rank that came last may itself have waited. This much of the wait is then another's doing.
  int64_t passed_on_ns = 0;
  uint32_t passed_to = collectives::kNone;  // A member.
};

struct RankStretch {
  // Each call belongs to one stretch. The others are there so that those at the edges match.
  bool Owns(const collectives::Call& call) const {
    const int64_t time_ns = call.timed() ? call.start_ns : call.launch_ns;
    return time_ns >= span.start_ns && time_ns < span.end_ns;
  }
  // Calls `visit(member, time_ns)` for each rank that made a call wait.
  template <class Visit>
  void ForEachCause(size_t call, Visit visit) const {
    const uint32_t awaited = traffic.calls[call].awaited;
    if (awaited == collectives::kNone) return;
    const CallCost& cost = costs[call];
    visit(traffic.calls[awaited].member, traffic.calls[call].wait_ns - cost.passed_on_ns);
    if (cost.passed_on_ns > 0) visit(cost.passed_to, cost.passed_on_ns);
  }

  TimeSpan span;
  collectives::Traffic traffic;
  std::vector<CallCost> costs;  // As Traffic::calls.
  // When kernels ran that do not communicate, by process and device.
  std::map<Key<2>, TimeSpans> compute;
};

// In order of time. Together they hold at least the calls that touch `window`, of all the ranks:
// each one's waits depend on the others.
void ForEachRankStretch(const store::Trace& trace, TimeSpan window, const ModelLimits& limits,
                        const std::function<void(const RankStretch&)>& visit);
RankStretch LastRankStretch(const store::Trace& trace);

// Whether the selection's filters by process and device let a process on a device pass.
class RankFilter {
 public:
  explicit RankFilter(const Selection& selection);
  bool Passes(int64_t process, int64_t device) const;
  bool Passes(const collectives::Member& member) const {
    return Passes(member.process, member.device);
  }

 private:
  std::optional<std::set<int64_t>> processes_;
  std::vector<int64_t> devices_;
};

}  // namespace wg::model
