#pragma once

#include <sstream>

#include "analysis/cells.h"
#include "analysis/explain/explain.h"
#include "analysis/explain/tables.h"

namespace wg::analysis {

// Cuts a small trace into about so many stretches, and keeps all its steps in a file.
inline ModelLimits TinyStretches(const Selection& selection, int64_t stretches) {
  const int64_t size = EventCounts(selection).total() / stretches + 1;
  return {.whole_events = 0,
          .stretch_events = size,
          .margin_events = size / 8 + 1,
          .reach_stretches = stretches,
          .survey_events = kNever / 16,
          .step_bytes = 0};
}

// The devices of a large trace interleave, so the rows of `gaps` are compared as a set.
inline std::vector<std::string> SortedRows(const Table& table) {
  std::vector<std::string> names, rows;
  names.reserve(table.columns().size());
  for (const Column& column : table.columns()) names.push_back(column.name);
  std::istringstream text(Cells(table, names));
  for (std::string row; std::getline(text, row);) rows.push_back(row);
  std::ranges::sort(rows);
  return rows;
}

inline void ExpectSameRows(const Table& found, const Table& expected) {
  std::vector<std::string> differing;
  std::ranges::set_symmetric_difference(SortedRows(found), SortedRows(expected),
                                        std::back_inserter(differing));
  EXPECT_THAT(differing, testing::IsEmpty());
}

// The place of a call outside the sampled detail is guessed from the launches before it, and a
// stretch may lack those. For a trace in which that matters, only the times can be the same.
enum class Sameness : uint8_t { kTimesAndPlaces, kTimes };

inline void ExpectStretchesToEqualTheWhole(const Selection& selection, int64_t stretches,
                                           Sameness sameness = Sameness::kTimesAndPlaces) {
  const ModelLimits limits = TinyStretches(selection, stretches);
  std::vector<const char*> keys = {"time", "outside", "slow_steps"};
  if (sameness == Sameness::kTimesAndPlaces) {
    ExpectSameRows(GapsTable(selection, limits), GapsTable(selection, {}));
    keys.push_back("idle");
  }
  ExpectSameRows(StepsTable(selection, limits), StepsTable(selection, {}));
  const Report whole = Explain(selection), cut = Explain(selection, {}, limits);
  for (const char* key : keys) {
    SCOPED_TRACE(key);
    ExpectSameRows(std::ranges::find(cut.sections, key, &Section::key)->table,
                   std::ranges::find(whole.sections, key, &Section::key)->table);
  }
  const std::vector<std::string> exact = {"bound", "span_ns", "busy_share", "steps", "step_ns"};
  EXPECT_EQ(Cells(cut, "verdict", exact), Cells(whole, "verdict", exact));
}

}  // namespace wg::analysis
