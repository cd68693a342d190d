#include "record/launch/counter_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "nvidia/counters/metric_names.h"
#include "nvidia/counters/metric_sets.h"
#include "record/launch/chips.h"
#include "record/launch/recording.h"
#include "wire/launch_choice.h"

namespace wg::record {
namespace {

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

// All that needs no GPU. Throws a UsageError.
wire::EnginePlan PlanFromOptions(const Options& options, const std::vector<std::string>& metrics) {
  const bool of_ranges = !options.ranges.empty();
  wire::EnginePlan plan = options.settings.plan;
  plan.engine = of_ranges ? wire::Engine::kRangeCounters : wire::Engine::kKernelCounters;
  plan.most = OrUsual(options.max_launches, 1000);
  const std::string choices = of_ranges                 ? options.ranges
                              : options.kernels.empty() ? "*:1:1:3"
                                                        : options.kernels;
  wire::ParseLaunchChoices(choices);
  SetText(plan.choices, choices, of_ranges ? "--ranges" : "--kernels");
  SetText(plan.metrics, fmt::format("{}", fmt::join(metrics, ",")), "the metrics' names");
  return plan;
}

// Fills in the plan, and says what will be done. With no counters to be had, it leaves the plan
// that of a plain trace.
void PlanCounters(Options& options, FrontEnd& front_end) {
  std::vector<std::string> lists = options.metrics;
  const std::vector<std::string> named = nvidia::ParseMetrics(lists);
  if (lists.empty() && options.metric_sets.empty()) options.metric_sets = {"basic"};
  for (const std::string& set : options.metric_sets) {
    std::ranges::copy(nvidia::FindMetricSet(set).metrics, std::back_inserter(lists));
  }
  std::vector<std::string> metrics = nvidia::ParseMetrics(lists);
  wire::EnginePlan plan = PlanFromOptions(options, metrics);
  const bool of_ranges = plan.engine == wire::Engine::kRangeCounters;

  PrepareToLaunch(options, front_end);
  const Chips chips = Chips::Find(nvidia::Engine::kExact);
  if (!chips.catalogs.empty()) nvidia::CheckMetrics(chips.catalogs, named);
  if (!chips.refusal.empty()) {
    front_end.Tell(fmt::format("no hardware counters: {}\n  The command is traced without them.",
                               chips.refusal));
    options.counters_refusal = chips.refusal;
    return;
  }
  size_t passes = 1;
  for (const nvidia::Catalog& catalog : chips.catalogs) {
    for (const std::string& name : named) {
      if (!catalog.Has(name)) front_end.Tell(fmt::format("a {} lacks {}.", catalog.chip(), name));
    }
    const std::vector<std::string> available = nvidia::Available(catalog, metrics);
    if (!available.empty())
      passes = std::max(passes, nvidia::MetricPlan(catalog, available).passes());
  }
  if (of_ranges && passes > 1 && !options.rerun) {
    const std::string note = fmt::format(
        "A range gets one pass of the counters from a run; with --rerun the command runs {} times, "
        "and adds {}.",
        passes, fmt::join(LeaveOutLaterPasses(chips, metrics), ", "));
    options.rerun_note = note;
    if (std::ranges::all_of(chips.catalogs, [&](const nvidia::Catalog& catalog) {
          return nvidia::Available(catalog, metrics).empty();
        })) {
      options.counters_refusal = "none of these metrics can be counted in one pass.";
      front_end.Tell(fmt::format("{}\n  {}", options.counters_refusal, note));
      return;
    }
    plan = PlanFromOptions(options, metrics);
  } else if (of_ranges && passes > 1) {
    plan.runs = passes;
    front_end.Tell(
        fmt::format("these metrics need {0} passes, so the command will run {0} times.\n  It must "
                    "do the same work each time.",
                    passes));
  } else if (passes > 1 && !options.quiet) {
    front_end.Tell(fmt::format(
        "these metrics need {0} passes, so each measured launch runs {0} times.", passes));
  }
  if (!of_ranges && options.kernels.empty() && !options.quiet) {
    front_end.Tell("measuring the first 3 launches of each kernel; --kernels chooses others.");
  }
  options.settings.plan = plan;
}

}  // namespace

// Each run's trace takes the place of the one before.
Outcome RunCounters(Options options, FrontEnd& front_end) {
  PlanCounters(options, front_end);
  wire::EnginePlan& plan = options.settings.plan;
  std::optional<os::TemporaryFolder> folder;
  if (plan.runs > 1) SetText(plan.folder, folder.emplace().path(), "TMPDIR");
  for (;; options.if_exists = os::IfExists::kReplace) {
    if (folder && !options.quiet)
      front_end.Tell(fmt::format("run {} of {}.", plan.run + 1, plan.runs));
    Outcome outcome = RecordCommand(options, front_end);
    if (outcome.path != options.path) return outcome;
    outcome.measured =
        options.counters_refusal.empty() && std::filesystem::is_regular_file(options.path);
    if (++plan.run == plan.runs) return outcome;
    if (outcome.status > kKilled || std::filesystem::is_empty(folder->path())) {
      front_end.Tell(outcome.status > kKilled
                         ? "the command was killed, so the counters are left unfinished."
                         : "no range was measured, so the command is not run again.\n  "
                           "`warpglass report --view ranges` lists those that it opened.");
      return outcome;
    }
  }
}

}  // namespace wg::record
