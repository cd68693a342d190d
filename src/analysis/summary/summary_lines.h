// The lines that the short and the full summary have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "analysis/summary/run_totals.h"
#include "analysis/table/report.h"

namespace wg::analysis {

// Over all devices.
Activity TotalWork(const RunTotals& totals);
// Of the run, or of a filter's span. Null if it was not recorded.
int64_t TotalCostNs(const RunTotals& totals);
// The part of the observed time that a process spent on it, on average. Null if that is unknown.
double CostShare(const RunTotals& totals);

// Labelled lines for text.
class SummaryLines {
 public:
  // An empty text adds no line.
  void Add(std::string_view label, const std::string& text);

  // Its duration, each device's busy share and the counts. More than `most_devices` share a line.
  void AddRun(const RunTotals& totals, size_t most_devices);
  void AddCopies(const RunTotals& totals);
  void AddCost(const RunTotals& totals);

  Section Finish() { return {.table = std::move(table_), .shape = Section::Shape::kList}; }

 private:
  Table table_{{{"label"}, {"text", Unit::kProse, Priority::kEssential}}};
};

// A line for each warning and error, in full.
Section Problems(const Selection& selection);

}  // namespace wg::analysis
