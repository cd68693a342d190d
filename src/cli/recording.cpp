#include "cli/recording.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "analysis/explain/explain.h"
#include "analysis/summary/summary.h"
#include "analysis/table/units.h"
#include "base/shell_words.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "export/render.h"
#include "os/shared_with_forks.h"
#include "store/format.h"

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

void AddExplanation(const std::string& path, analysis::Report& summary) {
  std::error_code failed;
  if (!std::filesystem::is_regular_file(path, failed)) return;
  try {
    if (std::filesystem::file_size(path) <= kMostExplainedBytes) {
      const store::Trace trace = store::Trace::Open(path);
      uint64_t rows = 0;
      for (const store::TableSchema& table : store::Tables()) rows += trace.RowCount(table.id);
      if (rows <= kMostExplainedRows) summary.sections.push_back(analysis::BriefExplanation(trace));
    }
  } catch (const std::exception& error) {
    Tell(fmt::format("the run could not be explained: {}", error.what()));
  }
}

}  // namespace

Recording::Recording(record::Options options, bool preload, bool quiet)
    : options_(std::move(options)),
      quiet_(quiet),
      environment_(record::ProbeEnvironment::For(listener_->name(), preload)),
      output_(record::TraceOutput::Create(options_, totals_)),
      path_(os::MakeSharedWithForks<std::array<char, PATH_MAX>>()) {
  if (!path_) throw std::bad_alloc();
  options_.path.copy(path_->data(), path_->size() - 1);
}

void Recording::HandOver() {
  output_->trace_file().HandOver();
  output_.reset();
  listener_.reset();
}

int Recording::Run(record::Job job) {
  StatusLine status(getpgid(job.launcher != 0 ? job.launcher : job.target));
  const record::Hooks hooks{.show_progress =
                                [&](const record::Progress& progress) {
                                  if (!quiet_ && progress.elapsed_ns > kLongRunNs)
                                    status.Show(Describe(progress));
                                },
                            .tell = Tell};
  job.warnings = environment_.warnings;
  try {
    const bool whole =
        record::Record(options_, std::move(*listener_), std::move(job), *output_, hooks);
    status.Clear();
    const std::string path = Settle();
    if (path.empty()) return 1;
    if (!whole) {
      Tell(fmt::format("killed while the command was running, so {} is cut short.", path));
    } else if (!quiet_ && options_.settings.counters.what == wire::Measured::kNothing) {
      Summarise(path);
    }
    return whole ? 0 : 1;
  } catch (const std::exception& error) {
    status.Clear();
    Tell(fmt::format("recording has stopped: {}\n  The command is not affected.{}", error.what(),
                     Settle().empty() ? "" : " The trace opens, and is cut short."));
    return 1;
  }
}

std::string Recording::Settle() {
  std::string path = SettleTrace(*output_);
  path_->fill('\0');
  path.copy(path_->data(), path_->size() - 1);
  return path;
}

void Recording::Summarise(const std::string& path) const {
  analysis::Report summary = analysis::ShortSummary(totals_);
  if (!totals_.devices.empty()) AddExplanation(path, summary);
  PrintSummary(summary, path);
  if (!totals_.devices.empty()) {
    Tell("for causes and fixes: warpglass explain " + QuoteForShell(std::array{path}));
  }
}

void RefuseToReplaceInput(const std::string& path, const std::vector<std::string>& command) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return;
  const bool named = std::ranges::any_of(command, [&](const std::string& word) {
    return std::filesystem::equivalent(word, path, absent) ||
           std::filesystem::equivalent(word.substr(word.find('=') + 1), path, absent);
  });
  if (!named) return;
  const std::string start = os::File::OpenForReading(path).FirstBytes(sizeof(store::FileHeader));
  if (start.empty() || store::Trace::Recognises(start)) return;
  throw UsageError("-o names {}, which is also an input of the command.\n  Choose another name.",
                   path);
}

std::string SettleTrace(record::TraceOutput& output) {
  const record::TraceFile::Whereabouts trace = output.trace_file().Settle();
  if (!trace.news.empty()) Tell(trace.news);
  return trace.path;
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
