// A trace's memory, ready to be replayed any number of times.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "model/memory/ledger.h"

namespace wg::model {

// Events may share a time, so a moment is also known by how many have been applied.
struct MemoryMoment {
  int64_t time_ns = kNull;
  int64_t events = 0;
  Balance balance;
};

// Of one device.
struct MemoryCrisis : MemoryMoment {
  std::optional<store::FailureRow> failure;
  uint32_t failure_site = 0;
  bool was_killed = false;  // With neither that nor a failure, the moment is the peak.
  std::vector<LiveBlock> blocks;
};

class MemoryHistory {
 public:
  // The trace must outlive it.
  explicit MemoryHistory(const store::Trace& trace);

  struct Observer {
    // A device's balance: as it was when the span began, and then after each change.
    std::function<void(int64_t device, const MemoryMoment&, const MemoryEvent*)> on_balance;
    // Before each event, and with kNever after the last. Returns whether to go on.
    std::function<bool(int64_t time_ns, int64_t events, const Ledger&)> before_event;
  };
  void Replay(TimeSpan span, const Observer& observer);

  // The peak of a job that was killed as its memory grew lacks what its last step has added.
  enum class KilledJobs : uint8_t { kAtThePeak, kAtTheEndIfGrowing };
  // For each device: its last failure in the span, else the moment at which the job needed most.
  std::map<int64_t, MemoryCrisis> Crises(TimeSpan span, KilledJobs killed_jobs);

  const BlockSites& sites() const { return sites_; }
  const TensorKinds& kinds() const { return kinds_; }
  TimeSpan KeptPartOf(TimeSpan span) const { return span.ClippedTo({start_ns_, kNever}); }
  // Null if it is not known.
  int64_t CapacityOf(int64_t device) const;
  // Whether allocations or frees may be missing, since capture was off for a time.
  bool has_gaps() const { return has_gaps_; }
  // With --memory, or imported with PyTorch's events.
  bool is_detailed() const { return is_detailed_; }
  // Whether PyTorch ran and its tensors were not recorded. Its segments then look like buffers.
  bool hides_tensors() const { return hides_tensors_; }

 private:
  int64_t FirstContextBytes();

  const store::Trace& trace_;
  BlockSites sites_;
  TensorKinds kinds_;
  std::map<int64_t, int64_t> capacities_;
  int64_t start_ns_ = -kNever;  // Of what --last kept. Before it there are only surviving blocks.
  int64_t context_bytes_ = 0;
  bool has_gaps_ = false;
  bool is_detailed_ = false;
  bool hides_tensors_ = false;
};

}  // namespace wg::model
