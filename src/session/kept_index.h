// Where a timeline's index lives: in the cache folder if it can, so that the next run finds it, and
// otherwise in memory or in a nameless temporary file.
#pragma once

#include <optional>

#include "analysis/timeline/timeline.h"
#include "session/snapshot.h"

namespace wg::session {

// Follows one trace through its snapshots. One thread uses it at a time.
class KeptIndex {
 public:
  // As much of the snapshot's timeline as is known, from the last Keep or from an earlier run.
  analysis::timeline::Timeline Resume(const Snapshot& snapshot);
  void Keep(const analysis::timeline::Timeline& timeline, const Snapshot& snapshot);

 private:
  // kBorrowed: another process holds the lock of the cache's file, which we may only read.
  enum class Place : uint8_t { kNowhere, kMemory, kTemporary, kCache, kBorrowed };

  void Load(const CacheEntry& entry);
  bool CanGoOn(const Snapshot& snapshot) const;
  void StartAnew(const Snapshot& snapshot);

  analysis::timeline::Index index_;
  Fingerprint covered_;  // The trace that `index_` was last built on.
  Place place_ = Place::kNowhere;
  std::shared_ptr<void> reserved_memory_;  // For kMemory.
  bool tried_cache_ = false;
  int breakages_ = 0;
};

}  // namespace wg::session
