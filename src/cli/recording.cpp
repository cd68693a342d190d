#include "cli/recording.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "analysis/summary.h"
#include "analysis/units.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "export/render.h"
#include "os/shell_words.h"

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

}  // namespace

Recording::Recording(record::Options options, bool preload, bool quiet)
    : options_(std::move(options)),
      quiet_(quiet),
      environment_(record::ProbeEnvironment::For(listener_.name(), preload)),
      output_(record::TraceOutput::Create(options_, digest_)) {}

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
        record::Record(options_, std::move(listener_), std::move(job), *output_, hooks);
    status.Clear();
    if (!whole) {
      Tell(fmt::format("killed while the command was running, so {} is cut short.", options_.path));
    } else if (!quiet_ && options_.settings.counters.what == wire::Measured::kNothing) {
      PrintSummary(analysis::ShortSummary(digest_), options_.path);
    }
    return whole ? 0 : 1;
  } catch (const std::exception& error) {
    status.Clear();
    Tell(
        fmt::format("recording has stopped: {}\n  The command is not affected. The trace opens, "
                    "and is cut short.",
                    error.what()));
    return 1;
  }
}

void PrintSummary(const analysis::Report& summary, const std::string& path,
 std::string_view report_options) {
  std::string text = "\n";
  exports::WriteText(summary, TextWidth(stderr),
                     [&](std::string_view piece) { text += piece; });
  // In one write, so that the summaries of several ranks do not mix.
  std::fwrite(text.data(), 1, text.size(), stderr);
  Tell(fmt::format("see more with: warpglass report {}{}",
                   os::QuoteForShell(std::array{path}), report_options));
}

}  // namespace wg::cli
