// All that is worked out about a run's memory, before any of it is put into words.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/memory/holdings.h"
#include "model/memory/leaks.h"

namespace wg::analysis {

// Whether some request for a GPU's memory failed for good.
bool RanOutOfMemory(const Selection& selection);

// The times that an allocator was refused, freed what it had cached, and then got its memory.
struct Retries {
  explicit Retries(const Selection& selection);

  int64_t count = 0, total_ns = 0;
  store::FailureRow last;
};

enum class MemoryCause : uint8_t {
  kUnknown,
  kLeak,
  kFragmentation,
  kOtherProcesses,
  kLimit,
  kFull
};

struct MemoryFindings {
  // `steps` are those of the selection's processes, if the caller has them.
  MemoryFindings(const Selection& selected, const Steps* steps);

  // What the job needed then, with the request that failed.
  int64_t peak_bytes() const {
    return crisis.balance.needed_bytes() +
           (crisis.failure ? PossibleSize(crisis.failure->bytes) : 0);
  }
  // PyTorch's, and of no use for a request that has just failed.
  int64_t unused_bytes() const {
    return crisis.balance[Holder::kFragmented] + crisis.balance[Holder::kCached];
  }
  // Null unless NVML tells.
  int64_t FreeBytes() const;
  bool is_fatal() const { return crisis.failure && !went_on; }

  Selection selection;
  MemoryHistory history;
  // The GPU that failed first, else the one that came nearest to being full. Null if there is none.
  int64_t device = kNull;
  MemoryCrisis crisis;
  std::vector<Holding> lines;
  std::vector<Leak> leaks;
  // These are of a failure.
  MemoryCause cause = MemoryCause::kUnknown;
  bool went_on = false;
  int64_t failures = 0;

 private:
  void ChooseCrisis();
  // Before the failure: then a loop had only filled a list.
  bool WasLetGo(const Leak& leak) const;
  MemoryCause FindCause() const;
};

}  // namespace wg::analysis
