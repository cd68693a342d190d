#pragma once

#include <array>
#include <climits>
#include <memory>
#include <optional>

#include "analysis/summary/run_totals.h"
#include "analysis/table/report.h"
#include "record/launch/environment.h"
#include "record/recorder.h"

namespace wg::cli {

// A recording as a user sees it: a line of progress, then a summary.
class Recording {
 public:
  // Creates the trace. Throws an Error, and then nothing has been started. If it ends without Run
  // or HandOver, it leaves no file, and one that it was to replace is untouched.
  Recording(record::Options options, bool preload, bool quiet);

  const std::vector<std::string>& environment() const { return environment_.entries; }
  // In the recorder's process. Reports its own failures, and returns an exit status.
  int Run(record::Job job);

  // These are for the process that forks the recorder. The file is there until HandOver, which lets
  // go of all that is now the recorder's.
  const os::File& file() const { return output_->trace_file().file(); }
  void HandOver();
  // Where the trace is once the recorder has ended; empty if it is lost.
  std::string path() const { return path_->data(); }

 private:
  std::string Settle();
  void Summarise(const std::string& path) const;

  record::Options options_;
  bool quiet_;
  std::optional<os::Listener> listener_{std::in_place};
  record::ProbeEnvironment environment_;
  analysis::RunTotals totals_;
  std::unique_ptr<record::TraceOutput> output_;
  std::shared_ptr<std::array<char, PATH_MAX>> path_;  // Shared with the recorder.
};

// Throws a UsageError if the trace would replace a file that `command` names, such as its script.
// An older trace may be named.
void RefuseToReplaceInput(const std::string& path, const std::vector<std::string>& command);

// After the last write: tells of a trace that has vanished, and returns its path, or none.
std::string SettleTrace(record::TraceOutput& output);

// On standard error, with the command that shows more of the trace at `path`.
void PrintSummary(const analysis::Report& summary, const std::string& path,
                  std::string_view report_options = {});

}  // namespace wg::cli
