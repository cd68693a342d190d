// What communication cost the ranks that `explain` is about, in the steady part of the run.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/model_names.h"
#include "model/ranks/rank_times.h"

namespace wg::analysis::explain {

struct CommunicationTotals {
  // These count only while the rank did not compute.
  struct Exposed {
    int64_t wait_ns = 0;
    int64_t transfer_ns = 0;
    int64_t message_wait_ns = 0;  // Of the waiting.
    int64_t on_host_ns = 0;       // Of both, in MPI's calls.
    int64_t unmatched_ns = 0;     // Of the transferring: it may have been waiting.
  };
  struct Rank : Exposed {
    int64_t compute_ns = 0;
    bool is_stage = false;  // It has lone sends or receives, as a pipeline's stage does.
  };
  // Calls of one operation and size.
  struct Kind {
    collectives::Call example;
    int64_t process = kNull;
    int64_t exposed_ns = 0, transfer_ns = 0, calls = 0;
    double bus_bytes = 0;
  };

  // Takes the calls that begin in `window`, but not in `left_out`.
  void Add(const RankStretch& stretch, const RankFilter& filter, TimeSpan window,
           const TimeSpans& left_out);

  // The mean over the ranks.
  int64_t Mean(int64_t Exposed::* part) const;
  int64_t MeanExposedNs() const { return Mean(&Exposed::wait_ns) + Mean(&Exposed::transfer_ns); }
  // The waiting of the ranks that are a pipeline's stages, for other stages.
  int64_t MeanBubbleNs() const;

  std::map<Key<2>, Rank> ranks;  // By process and device.
  std::map<Key<3>, Kind> kinds;
  std::map<int64_t, double> caused_ns;  // Exposed waiting, by the process to blame.
  std::vector<int64_t> missing_ranks;
  bool shares_device = false;
  bool has_unknown_groups = false;  // The source does not say which ranks some calls join.
};

}  // namespace wg::analysis::explain
