#pragma once

#include <memory>

#include "analysis/summary/run_totals.h"
#include "analysis/table/report.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "record/run.h"

namespace wg::cli {

class SlowStepWatch;

// A recording as a user sees it: a line of progress, then a summary.
class TerminalFrontEnd : public record::FrontEnd {
 public:
  // `job` is a process of the job, if that has another process group than we do.
  explicit TerminalFrontEnd(pid_t job = 0);
  ~TerminalFrontEnd() override;

  void Tell(std::string_view message) override { cli::Tell(message); }
  void Write(store::TableId table, const void* row, store::Revision revision) override {
    totals_.Write(table, row, revision);
  }
  void OnFlushed(const record::Options& options, record::TraceOutput& output, int64_t now_ns,
                 bool is_last) override;
  void OnProgress(const record::Progress& progress) override;
  void OnProgressEnd() override;
  void OnTimelineRecorded(const std::string& path) override;

  const analysis::RunTotals& totals() const { return totals_; }

 private:
  StatusLine status_;
  analysis::RunTotals totals_;
  std::unique_ptr<SlowStepWatch> slow_steps_;
};

// On standard error, with the command that shows more of the trace at `path`.
void PrintSummary(const analysis::Report& summary, const std::string& path,
                  std::string_view report_options = {});

}  // namespace wg::cli
