// What changed between two traces, name by name.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/diff/estimate.h"
#include "analysis/model_names.h"
#include "model/selection.h"

namespace wg::analysis {

struct Change {
  // Of the calls that were timed.
  struct Side {
    int64_t calls = 0;
    int64_t total_ns = 0;
    int64_t mean_ns() const { return Mean(total_ns, calls); }
  };

  std::string_view name;
  Side before;
  Side after;
  std::optional<Estimate> estimate;  // Of the time a call. None unless both sides took time.
  // Likewise, without the few batches that a stall distorts. None if there are too few to drop any.
  std::unique_ptr<Estimate> trimmed;

  const Estimate& typical() const { return trimmed ? *trimmed : *estimate; }
  int64_t change_ns() const { return after.total_ns - before.total_ns; }
  // The part of that which the calls added or removed would take at the old speed, and the rest.
  int64_t by_calls_ns() const;
  int64_t by_speed_ns() const { return Clamped(WideSum{change_ns()} - by_calls_ns()); }
  // "new", "vanished", "same", or some of "more calls", "fewer calls", "slower" and "faster".
  std::string Verdict() const;
};

struct Changes {
  std::vector<Change> list;  // The most time gained or lost first.
  RunNoise run_noise;
  int64_t untimed_before = 0;
  int64_t untimed_after = 0;
};

// Over the rows of some tables, which must have names, starts and ends.
Changes CompareTables(const Selection& before, const Selection& after,
                      std::span<const store::TableId> tables, const NoiseModel& model);

// All of them as one, whose estimate is of the total time.
Change Total(std::span<const Changes* const> parts);

}  // namespace wg::analysis
