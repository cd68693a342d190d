#pragma once

#include <cstdint>
#include <string>

#include "analysis/table/report.h"
#include "model/numbers.h"

namespace wg::analysis {

struct Arrangement {
  // A column, with or without its `_ns`, and perhaps `:asc` or `:desc`. By default quantities fall,
  // and names, ids and times rise. Nulls come last, and ties keep their order.
  std::string sort;
  int64_t limit = kNever;
};

// Sorting holds the rows that it will give, so it refuses to give more than this from a stream.
inline constexpr int64_t kMaxSortedRows = 1'000'000;

// Throws a UsageError for a column that the table lacks.
Table Arrange(Table table, const Arrangement& arrangement);

// Gives each section that text abridges `limit` rows instead, in every format. kNever does nothing.
Report Limit(Report report, int64_t limit);

}  // namespace wg::analysis
