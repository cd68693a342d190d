// Runs a command under `warpglass trace` and reads what was recorded.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/scan.h"
#include "support/paths.h"
#include "support/run.h"

namespace wg::test {

// Questions that many tests put to a trace.
class Recorded {
 public:
  explicit Recorded(store::Trace opened) : trace(std::move(opened)) {}
  explicit Recorded(const std::string& path) : Recorded(store::Trace::Open(path)) {}

  template <class Row>
  std::vector<Row> All() const {
    return store::ReadAll<Row>(trace);
  }
  // The rows whose name holds `part`.
  template <class Row>
  std::vector<Row> Named(std::string_view part) const {
    std::vector<Row> rows;
    store::Scan<Row>(trace, store::kAllColumns, [&](const Row& row) {
      if (row.name.view.find(part) != std::string_view::npos) rows.push_back(row);
    });
    return rows;
  }

  int64_t TimedKernels(std::string_view part = "") const;
  int64_t UntimedKernels(std::string_view part = "") const;
  // Counts by code.
  std::map<std::string, int64_t> Diagnostics() const;
  // The messages of all warnings and errors, a line each.
  std::string Complaints() const;

  store::Trace trace;
};

// The command line that traces `command` into `path`.
Command TraceCommand(const std::string& path, const Command& command, const Command& options = {});

struct TraceRun {
  TraceRun(const Command& command, const Command& options, const RunOptions& how);

  TempDir folder;
  std::string path = folder / "run.wg";
  Outcome outcome;
};

class Traced : public TraceRun, public Recorded {
 public:
  explicit Traced(const Command& command, const Command& options = {}, const RunOptions& how = {})
      : TraceRun(command, options, how), Recorded(path) {}
};

}  // namespace wg::test
