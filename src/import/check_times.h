// What becomes of a row with a time that is missing or impossible.
#pragma once

#include <type_traits>

#include "import/notes.h"
#include "import/possible_times.h"

namespace wg::import {

inline constexpr Problem kBadWorkTime{
    "warning", "invalid_time",
    "GPU work has a missing or impossible time in the source. It is kept without times."};
inline constexpr Problem kBadTime{"warning", "invalid_time",
                                  "Events with a missing or impossible time were left out."};
inline constexpr Problem kBadEnd{
    "warning", "invalid_time",
    "Calls or ranges have an impossible end in the source. They are kept as never ended."};

template <class Row>
concept WorkRow = requires(Row row) { row.call_start_ns; };

template <WorkRow Row>
void SetUntimed(Row& row, Notes& notes) {
  notes.Count(kBadWorkTime);
  row.start_ns = row.end_ns = store::kNull;
  if constexpr (requires { row.untimed; }) row.untimed = "invalid";
}

// Takes such times out of the row. False if the row cannot do without them.
template <class Row>
bool CheckTimes(Row& row, const PossibleTimes& times, Notes& notes) {
  if constexpr (requires { row.time_ns; }) {
    if (times.Allow(row.time_ns)) return true;
  } else {
    const bool has_start = times.Allow(row.start_ns);
    if (has_start && times.Allow(row.end_ns) && row.end_ns >= row.start_ns) return true;
    if constexpr (WorkRow<Row>) {
      SetUntimed(row, notes);
      return true;
    } else if constexpr (std::is_same_v<Row, store::SyncRow>) {
      row.start_ns = row.end_ns = store::kNull;  // Its call may have them.
      return true;
    } else if constexpr (std::is_same_v<Row, store::CallRow> ||
                         std::is_same_v<Row, store::CollectiveRow> ||
                         std::is_same_v<Row, store::RangeRow>) {
      if (has_start && row.end_ns != store::kNull) notes.Count(kBadEnd);
      row.end_ns = store::kNull;
      if (has_start) return true;
    }
  }
  notes.Count(kBadTime);
  return false;
}

}  // namespace wg::import
