#include "cli/terminal_front_end.h"

#include <fmt/core.h>

#include <array>
#include <filesystem>

#include "analysis/explain/explain.h"
#include "analysis/memory/memory_summary.h"
#include "analysis/ranks/hang_summary.h"
#include "analysis/summary/summary.h"
#include "analysis/table/units.h"
#include "base/shell_words.h"
#include "cli/slow_step_watch.h"
#include "export/render.h"

namespace wg::cli {
namespace {

constexpr int64_t kLongRunNs = 2 * os::kSecondNs;

std::string Describe(const record::Progress& progress) {
  const int64_t seconds = progress.elapsed_ns / os::kSecondNs;
  return fmt::format("warpglass {}:{:02}  {}  {}  {}{}", seconds / 60, seconds % 60,
                     analysis::Counted(static_cast<int64_t>(progress.work), "GPU event"),
                     analysis::Counted(static_cast<int64_t>(progress.calls), "call"),
                     analysis::FormatBytes(static_cast<int64_t>(progress.file_bytes)),
                     progress.capturing ? "" : "  (capture is off)");
}

// Within these an explanation takes about a tenth of a second. Beyond them it is left to the user.
constexpr uint64_t kMostExplainedBytes = 16 << 20;
constexpr uint64_t kMostExplainedRows = 1'000'000;

// Then the trace is worth reading, however large it is.
bool MayHaveHung(const analysis::RunTotals& totals) {
  const auto failed = [](const analysis::RunTotals::Run& run) { return run.exit_code != 0; };
  return totals.has_collectives && std::ranges::any_of(totals.runs, failed);
}

// The short summary, with what only the trace can tell if that is small enough to read at once.
analysis::Report SummaryOf(analysis::RunTotals& totals, const std::string& path) {
  std::error_code failed;
  try {
    const bool is_file = std::filesystem::is_regular_file(path, failed);
    const bool is_small = is_file && !totals.devices.empty() &&
                          std::filesystem::file_size(path) <= kMostExplainedBytes;
    if (is_small || (is_file && (MayHaveHung(totals) || totals.ran_out_of_memory))) {
      const store::Trace trace = store::Trace::Open(path);
      if (is_small && totals.may_be_partly_observed()) totals.Measure(trace);
      analysis::Report summary = analysis::ShortSummary(totals);
      const model::Selection healthy =
          totals.has_collectives ? analysis::AddHangs(trace, summary) : trace;
      analysis::AddOutOfMemory(trace, summary);
      uint64_t rows = 0;
      for (const store::TableSchema& table : store::Tables()) rows += trace.RowCount(table.id);
      if (is_small && rows <= kMostExplainedRows) analysis::AddBriefExplanation(healthy, summary);
      return summary;
    }
  } catch (const std::exception& error) {
    Tell(fmt::format("the run could not be explained: {}", error.what()));
  }
  return analysis::ShortSummary(totals);
}

}  // namespace

TerminalFrontEnd::TerminalFrontEnd(pid_t job) : status_(job) {}
TerminalFrontEnd::~TerminalFrontEnd() = default;

void TerminalFrontEnd::OnFlushed(const record::Options& options, record::TraceOutput& output,
                                 int64_t now_ns, bool is_last) {
  if (options.slow_step_factor == 0) return;
  if (!slow_steps_) slow_steps_ = std::make_unique<SlowStepWatch>(options, output);
  slow_steps_->OnFlushed(now_ns, is_last);
}

void TerminalFrontEnd::OnProgressEnd() {
  status_.Clear();
  slow_steps_.reset();  // A recording that was cut short may have left it at work.
}

void TerminalFrontEnd::OnProgress(const record::Progress& progress) {
  if (progress.elapsed_ns > kLongRunNs) status_.Show(Describe(progress));
}

void TerminalFrontEnd::OnTimelineRecorded(const std::string& path) {
  PrintSummary(SummaryOf(totals_, path), path);
  if (!totals_.devices.empty()) {
    Tell("for causes and fixes: warpglass explain " + QuoteForShell(std::array{path}));
  }
}

void PrintSummary(const analysis::Report& summary, const std::string& path,
                  std::string_view report_options) {
  std::string text = "\n";
  exports::WriteText(summary, TextWidth(stderr), [&](std::string_view piece) { text += piece; });
  // In one write, so that the summaries of several ranks do not mix.
  std::fwrite(text.data(), 1, text.size(), stderr);
  Tell(fmt::format("see more with: warpglass report {}{}", QuoteForShell(std::array{path}),
                   report_options));
}

}  // namespace wg::cli
