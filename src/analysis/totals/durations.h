// Statistics of durations by name, on all cores and in memory that does not grow with the rows.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "analysis/model_names.h"
#include "model/selection.h"

namespace wg::analysis {

// Which durations: for each row of `table`, the time between two of its columns.
struct DurationQuery {
  store::TableId table;
  std::string_view from = "start_ns";
  std::string_view to = "end_ns";
  std::string_view qualifier;  // A text column that divides the rows of one name further.
  // If set, the rows for which it holds count as `missing`. Several threads call it.
  std::function<bool(uint32_t name, int64_t process, TimeSpan span)> leaves_out;
};

struct DurationStats {
  store::Text name;
  store::Text qualifier;
  int64_t count = 0;
  int64_t missing = 0;  // Rows without both times, or with them out of order. Not in `count`.
  int64_t total_ns = kNull;
  int64_t median_ns = kNull;  // Exact: the lower middle value.
  int64_t min_ns = kNull;
  int64_t max_ns = kNull;
  int64_t stddev_ns = kNull;  // With n - 1.

  int64_t mean_ns() const { return Mean(total_ns, count); }
};

// The largest total first.
std::vector<DurationStats> MeasureDurations(const Selection& selection, const DurationQuery& query);

}  // namespace wg::analysis
