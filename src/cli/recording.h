#pragma once

#include <memory>
#include <optional>

#include "analysis/digest.h"
#include "analysis/report.h"
#include "record/launch/environment.h"
#include "record/recorder.h"

namespace wg::cli {

// A recording as a user sees it: a line of progress, then a summary.
class Recording {
 public:
  // Creates the trace. Throws an Error, and then nothing has been started.
  Recording(record::Options options, bool preload, bool quiet);

  const std::vector<std::string>& environment() const { return environment_.entries; }
  // In the recorder's process. Reports its own failures, and returns an exit status.
  int Run(record::Job job);

 private:
  record::Options options_;
  bool quiet_;
  os::Listener listener_;
  record::ProbeEnvironment environment_;
  analysis::Digest digest_;
  std::unique_ptr<record::TraceOutput> output_;
};

// On standard error, with the command that shows more of the trace at `path`.
void PrintSummary(const analysis::Report& summary, const std::string& path,
                  std::string_view report_options = {});

}  // namespace wg::cli
