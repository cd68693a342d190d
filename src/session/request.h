// What any front end can ask of a trace, and what it gets back.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/diff/diff.h"
#include "analysis/table/report.h"
#include "model/filter.h"

namespace wg::session {

class Snapshot;

enum class Subject : uint8_t { kSummary, kView, kExplain, kDiff };

struct Request {
  // Throws a UsageError if no trace could answer it, so call it before a long import.
  void Check() const;

  Subject subject = Subject::kSummary;
  std::string view;
  model::Filter filter;

  // For `explain`: each like "gemm=2x".
  std::vector<std::string> what_ifs;
  // For `diff`.
  std::shared_ptr<const Snapshot> before;
  analysis::DiffOptions diff;

  // The key of a report's section. The answer is then that table, as if it were a view.
  std::string section;

  // Which of a view's rows, and in which order.
  std::string match;                // Part of some text cell, as by TextMatch.
  std::optional<std::string> name;  // The whole of the `name`, `kernel` or else `range` column.
  std::string sort;                 // As in analysis::Arrangement.
  int64_t offset = 0;
  int64_t limit = model::kNever;  // In a report, for each table that text would abridge.
  bool count_rows = false;        // Asks for `total_rows`. The table then holds its rows.
};

struct Answer {
  // A view gives a table, and the other subjects a report.
  std::variant<analysis::Table, analysis::Report> content;
  // A view's rows before the offset and the limit. Null if many follow that were not counted.
  int64_t total_rows = store::kNull;
  // Why `diff` fails its gate, if it does.
  std::string failure;
  // A table may read its traces only when its own rows are read.
  std::array<std::shared_ptr<const Snapshot>, 2> sources;
};

// Whether a text is the one that a front end showed as `shown`: they spell out a stray byte.
std::function<bool(std::string_view)> IsShownAs(std::string shown);

// The filter may name ranges as a front end showed them.
model::Selection Select(const store::Trace& trace, model::Filter filter);

// Those of a table's rows that the request asks for. `rows` is how many it has, if that is known.
Answer SelectRows(analysis::Table table, int64_t rows, const Request& request);

}  // namespace wg::session
