// The commands that record. Each parses its options into a RecordConfig, runs that, and prints.
#include <algorithm>
#include <cstdlib>

#include "analysis/counters/exact_summary.h"
#include "analysis/inspect/summary.h"
#include "analysis/summary/summary.h"
#include "base/values.h"
#include "cli/commands/commands.h"
#include "cli/monitor_display.h"
#include "cli/upload_options.h"
#include "cli/view_options.h"
#include "launch/run_link.h"
#include "os/sockets/local_socket.h"

namespace wg::cli {
namespace {

using record::RecordConfig;
using record::RecordOption;

// Returns `arguments`, for further options.
Arguments& DeclareOptions(Arguments& arguments, RecordConfig& config) {
  for (const RecordOption& option : record::RecordOptions()) {
    if (!option.IsFor(config.mode)) continue;
    if (const auto* flag = std::get_if<RecordOption::Flag>(&option.field)) {
      arguments.Flag(option.names, config.**flag, option.help);
    } else if (const auto* list = std::get_if<RecordOption::List>(&option.field)) {
      arguments.List(option.names, option.value_name, config.**list, option.help);
    } else {
      const auto set = [&](const std::string& value) { option.Set(value, config); };
      arguments.Custom(option.names, option.value_name, set, option.help);
    }
    if (option.help.empty()) arguments.Hidden();
  }
  arguments.AllowConfigFile();
  return arguments;
}

// Options, then -- and the command.
void ParseWithCommand(Arguments& arguments, Words words, const std::string& example,
                      RecordConfig& config) {
  arguments.Footer("The command follows --, as in:\n  warpglass " + example);
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() && !words.empty() && !words[0].starts_with('-')) {
    throw UsageError("the command has to follow --, as in: warpglass {} -- {}",
                     example.substr(0, example.find(' ')), words[0]);
  }
  arguments.Parse({words.begin(), dashes});
  if (dashes != words.end()) config.command.assign(dashes + 1, words.end());
}

// With --view and --upload, and for a run that `view --launch` has started.
struct TraceFrontEnd final : TerminalFrontEnd {
  TraceFrontEnd(Arguments& arguments, const RecordConfig& parsed)
      : config(parsed), view(arguments), upload(arguments) {
    arguments.Flag("--launched", launched, "");
    arguments.Hidden();
  }

  void OnPlanned(const std::string& path) override {
    if (launched) link.emplace();
    view.Check();
    upload.Resolve(config, path);
  }
  pid_t OnTraceCreated(const std::string& path, const os::File& trace) override {
    view.Start(path);
    return upload.Start(trace);
  }
  void OnSignal(int signal) override { view.OnSignal(signal); }
  void OnRecording(const std::string& path) override {
    if (link) link->Announce(path);
  }

  const RecordConfig& config;
  LiveView view;
  LiveUpload upload;
  bool launched = false;
  std::optional<launch::RunLink> link;
};

int Measure(const RecordConfig& config, analysis::Report (*summarise)(const analysis::Selection&),
            std::string_view report_options) {
  TerminalFrontEnd front_end;
  const record::Outcome outcome = record::Run(config, front_end);
  if (outcome.measured && !config.quiet) {
    PrintSummary(summarise(store::Trace::Open(outcome.path)), outcome.path, report_options);
    if (!outcome.hint.empty()) Tell(outcome.hint);
  }
  return outcome.status;
}

}  // namespace

int Trace(Words words) {
  Arguments arguments("trace", "Runs a command and records what it does on the GPU.");
  RecordConfig config{.mode = record::Mode::kTrace};
  TraceFrontEnd front_end(DeclareOptions(arguments, config), config);
  ParseWithCommand(arguments, words, "trace -o run.wg -- python train.py", config);
  const record::Outcome outcome = record::Run(config, front_end);
  front_end.upload.Finish(outcome.path);
  front_end.view.Finish();
  if (config.joins_job()) std::_Exit(outcome.status);
  return outcome.status;
}

int Counters(Words words) {
  Arguments arguments("counters", "Runs a command and measures exact hardware counters.");
  RecordConfig config{.mode = record::Mode::kCounters};
  ParseWithCommand(DeclareOptions(arguments, config), words,
                   "counters -m dram__bytes_read.sum --kernels 'gemm*:1:10:50' -- ./app", config);
  return Measure(config, analysis::ExactSummary, " --view counters");
}

int Inspect(Words words) {
  Arguments arguments("inspect", "Runs a command and finds the costly lines inside its kernels.");
  RecordConfig config{.mode = record::Mode::kInspect};
  ParseWithCommand(DeclareOptions(arguments, config), words,
                   "inspect --mode memlatency --kernels 'gemm*:1:10:50' -- ./app", config);
  return Measure(config, analysis::InspectionSummary, " --view source");
}

int Monitor(Words words) {
  Arguments arguments("monitor", "Shows and records the GPUs' counters, whoever uses them.");
  RecordConfig config{.mode = record::Mode::kMonitor};
  DeclareOptions(arguments, config).Parse(words);
  MonitorDisplay display;
  const record::Outcome outcome = record::Run(config, display);
  if (!outcome.path.empty() && !config.quiet) {
    PrintSummary(analysis::ShortSummary(display.totals()), outcome.path, " --view samples");
  }
  std::_Exit(outcome.status);
}

// A failure to start goes to the SDK as "!", a message and a NUL.
int Record(Words words) {
  Arguments arguments("record", "Records the process that started it, for the SDK.");
  RecordConfig config{.mode = record::Mode::kAttach};
  // Found by hand, so that a mistake in the other options can be reported through it.
  const auto given = std::ranges::find(words, "--fd");
  const os::Descriptor link(words.end() - given >= 2 ? static_cast<int>(ParseCount(given[1])) : -1);
  try {
    DeclareOptions(arguments, config).Parse(words);
    TerminalFrontEnd front_end(static_cast<pid_t>(config.pid));
    std::_Exit(record::Run(config, front_end).status);
  } catch (const std::exception& error) {
    if (!link) throw;
    os::SendIfOpen(link, std::string("!") + error.what() + '\0');
    return 1;
  }
}

}  // namespace wg::cli
