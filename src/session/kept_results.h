// The results of a trace's recent queries, so that paging and sorting do not compute them again.
// Those that took long also go to the cache folder, for the next run.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "session/cache_folder.h"
#include "session/recently_used.h"
#include "session/request.h"

namespace wg::session {

class KeptResults {
 public:
  // `version` tells this state of the trace from any other.
  KeptResults(std::optional<CacheEntry> entry, uint64_t version)
      : entry_(std::move(entry)), version_(version) {}

  // The answer for `key`, from `make` unless it was kept. A table that makes its rows is kept once
  // someone has read it to its end, so this must outlive it. `hold_rows` is for those who will read
  // all of a table: one whose size was known then has a known size again.
  Answer Get(const std::string& key, bool hold_rows, const std::function<Answer()>& make);

  // Those in the cache folder stay.
  void Forget() { recent_.Clear(); }

  // A result that took less is not written to the cache folder.
  std::chrono::milliseconds slow{1000};

 private:
  struct Stored;
  using Slot = SharedResult<Stored>;
  using Clock = std::chrono::steady_clock;

  std::shared_ptr<const Stored> Load(const std::string& key) const;
  // Gives what memory should hold of it.
  std::shared_ptr<const Stored> Save(const std::string& key, Stored stored,
                                     Clock::time_point start) const;
  analysis::Table KeptWhenRead(analysis::Table table, const std::string& key,
                               const std::shared_ptr<Slot>& slot, Clock::time_point start) const;

  std::optional<CacheEntry> entry_;
  uint64_t version_;
  RecentlyUsed<Slot> recent_{16};
};

}  // namespace wg::session
