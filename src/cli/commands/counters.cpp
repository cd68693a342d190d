#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analysis/counters/exact_summary.h"
#include "cli/commands/commands.h"
#include "cli/counter_options.h"
#include "cli/output.h"
#include "cli/record_options.h"
#include "cli/recording.h"
#include "cli/rerun.h"
#include "cli/unrecorded.h"
#include "nvidia/counters/metric_names.h"
#include "nvidia/counters/metric_sets.h"
#include "record/launch/launcher.h"
#include "wire/launch_choice.h"

namespace wg::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFirstLaunches = "*:1:1:3";

struct Request {
  std::vector<std::string> lists, sets, command;
  std::string kernels, ranges;
  int64_t most = 1000;
  bool rerun = false;
  bool assume_no_peers = false;
  bool quiet = false;
  record::Options options;
};

template <size_t kSize>
void Put(std::string_view text, std::array<char, kSize>& into, std::string_view what) {
  if (text.size() >= kSize) throw UsageError("{} may take at most {} bytes.", what, kSize - 1);
  text.copy(into.data(), text.size());
}

Request Parse(Words words) {
  Arguments arguments("counters", "Runs a command and measures exact hardware counters.");
  Request request;
  TraceFileOptions file(arguments);
  arguments.List("-m,--metrics", "METRIC,...", request.lists, "See `warpglass metrics`");
  arguments.List("--set", "SET", request.sets,
                 "basic (the default), memory, compute, occupancy or roofline");
  arguments.Text("--kernels", "NAME[:START:STEP:STOP],...", request.kernels,
                 "Measure these launches (default: the first 3 of each kernel)");
  arguments.Text("--ranges", "NAME[:START:STEP:STOP],...", request.ranges,
                 "Measure these NVTX or SDK ranges, not kernels");
  arguments.Count("--max-launches", request.most,
                  "Measure at most N launches or ranges in a process (default: 1000)");
  arguments.Flag("--rerun", request.rerun,
                 "With --ranges, run the command again for each further pass");
  arguments.Flag("--assume-no-peers", request.assume_no_peers, kAssumeNoPeersHelp);
  arguments.Flag("-q,--quiet", request.quiet, "Print no progress and no results");
  arguments.Footer(
      "The command follows --, as in:\n"
      "  warpglass counters -m dram__bytes_read.sum --kernels 'gemm*:1:10:50' -- ./app");
  const auto dashes = std::ranges::find(words, "--");
  arguments.Parse({words.begin(), dashes});
  if (words.end() - dashes < 2) {
    throw UsageError("no command was given.\n  Try: warpglass counters -- ./app");
  }
  request.command.assign(dashes + 1, words.end());
  if (!request.kernels.empty() && !request.ranges.empty()) {
    throw UsageError(
        "--kernels cannot go with --ranges: the counters serve either single kernels or whole "
        "ranges.\n  Run the command once for each.");
  }
  if (request.most == 0) throw UsageError("--max-launches takes 1 or more.");
  if (request.lists.empty() && request.sets.empty()) request.sets = {"basic"};
  file.Resolve(request.command[0], getpid(), request.options);
  request.options.settings.use_tsc = os::HasStableTsc();
  return request;
}

// Takes out of `metrics`, and returns, those that some chip cannot count in one pass with the rest.
std::vector<std::string> LeaveOutLaterPasses(const Chips& chips,
                                             std::vector<std::string>& metrics) {
  std::vector<std::string> left_out;
  for (const nvidia::Catalog& catalog : chips.catalogs) {
    const std::vector<std::string> available = nvidia::Available(catalog, metrics);
    const std::vector<std::string> fitting = nvidia::FitOnePass(catalog, available);
    for (const std::string& name : available) {
      if (std::ranges::count(fitting, name) > 0) continue;
      left_out.push_back(name);
      std::erase(metrics, name);
    }
  }
  // The roofline adds up the counts of operations, so a part of them would give a wrong total.
  const auto counts_operations = [](const std::string& name) {
    return name.starts_with("sm__ops_path_") ||
           name.starts_with("sm__sass_thread_inst_executed_op_");
  };
  if (std::ranges::any_of(left_out, counts_operations)) {
    std::ranges::copy_if(metrics, std::back_inserter(left_out), counts_operations);
    std::erase_if(metrics, counts_operations);
  }
  return left_out;
}

// Fills in the settings, and says what will be done. With no counters to be had, it leaves them
// those of a plain trace.
void Plan(Request& request) {
  const bool of_ranges = !request.ranges.empty();
  wire::CounterSettings settings{
      .what = of_ranges ? wire::Measured::kRanges : wire::Measured::kKernels,
      .assume_no_peers = request.assume_no_peers,
      .most = static_cast<uint64_t>(request.most)};
  const std::string choices = of_ranges                 ? request.ranges
                              : request.kernels.empty() ? kFirstLaunches
                                                        : request.kernels;
  wire::ParseLaunchChoices(choices);
  Put(choices, settings.choices, of_ranges ? "--ranges" : "--kernels");
  const std::vector<std::string> named = nvidia::ParseMetrics(request.lists);
  for (const std::string& set : request.sets) {
    std::ranges::copy(nvidia::FindMetricSet(set).metrics, std::back_inserter(request.lists));
  }
  std::vector<std::string> metrics = nvidia::ParseMetrics(request.lists);
  Put(fmt::format("{}", fmt::join(metrics, ",")), settings.metrics, "the metrics' names");

  RunUnrecordedIfLimited(request.command, request.options, true);
  const Chips chips = Chips::Find(nvidia::Engine::kExact);
  if (!chips.catalogs.empty()) nvidia::CheckMetrics(chips.catalogs, named);
  record::CheckCommand(request.command[0]);
  if (!chips.refusal.empty()) {
    Tell(fmt::format("no hardware counters: {}\n  The command is traced without them.",
                     chips.refusal));
    request.options.counters_refusal = chips.refusal;
    return;
  }
  size_t passes = 1;
  for (const nvidia::Catalog& catalog : chips.catalogs) {
    for (const std::string& name : named) {
      if (!catalog.Has(name)) Tell(fmt::format("a {} lacks {}.", catalog.chip(), name));
    }
    const std::vector<std::string> available = nvidia::Available(catalog, metrics);
    if (!available.empty())
      passes = std::max(passes, nvidia::MetricPlan(catalog, available).passes());
  }
  if (of_ranges && passes > 1 && !request.rerun) {
    const std::string note = fmt::format(
        "A range gets one pass of the counters from a run; with --rerun the command runs {} times, "
        "and adds {}.",
        passes, fmt::join(LeaveOutLaterPasses(chips, metrics), ", "));
    request.options.rerun_note = note;
    if (std::ranges::all_of(chips.catalogs, [&](const nvidia::Catalog& catalog) {
          return nvidia::Available(catalog, metrics).empty();
        })) {
      request.options.counters_refusal = "none of these metrics can be counted in one pass.";
      Tell(fmt::format("{}\n  {}", request.options.counters_refusal, note));
      return;
    }
    settings.metrics = {};
    Put(fmt::format("{}", fmt::join(metrics, ",")), settings.metrics, "the metrics' names");
  } else if (of_ranges && passes > 1) {
    settings.runs = passes;
    Tell(
        fmt::format("these metrics need {0} passes, so the command will run {0} times.\n  It must "
                    "do the same work each time.",
                    passes));
  } else if (passes > 1 && !request.quiet) {
    Tell(fmt::format("these metrics need {0} passes, so each measured launch runs {0} times.",
                     passes));
  }
  if (!of_ranges && request.kernels.empty() && !request.quiet) {
    Tell("measuring the first 3 launches of each kernel; --kernels chooses others.");
  }
  request.options.settings.counters = settings;
}

int RunOnce(const Request& request) {
  return RecordRun(request.options, request.command, request.quiet);
}

// Each run's trace takes the place of the one before.
int RunPasses(Request& request) {
  wire::CounterSettings& settings = request.options.settings.counters;
  if (settings.runs == 1) return RunOnce(request);
  const CarryFolder folder;
  Put(folder.path, settings.folder, "TMPDIR");
  for (;; request.options.if_exists = os::IfExists::kReplace) {
    if (!request.quiet) Tell(fmt::format("run {} of {}.", settings.run + 1, settings.runs));
    const int status = RunOnce(request);
    if (++settings.run == settings.runs) return status;
    if (status > kKilled || fs::is_empty(folder.path)) {
      Tell(status > kKilled ? "the command was killed, so the counters are left unfinished."
                            : "no range was measured, so the command is not run again.\n  "
                              "`warpglass report --view ranges` lists those that it opened.");
      return status;
    }
  }
}

}  // namespace

int Counters(Words words) {
  Request request = Parse(words);
  try {
    Plan(request);
    const int status = RunPasses(request);
    const record::Options& options = request.options;
    if (!request.quiet && options.counters_refusal.empty() && fs::is_regular_file(options.path)) {
      PrintSummary(analysis::ExactSummary(store::Trace::Open(options.path)), options.path,
                   " --view counters");
    }
    return status;
  } catch (const record::CommandError& error) {
    Tell(error.what());
    return error.status();
  }
}

}  // namespace wg::cli
