#include "record/run.h"

#include <cstdlib>
#include <filesystem>

#include "base/masked_command.h"
#include "base/text.h"
#include "os/launch/seccomp.h"
#include "os/process_info.h"
#include "record/inspect/runs.h"
#include "record/launch/chips.h"
#include "record/launch/counter_runs.h"
#include "record/launch/output_name.h"
#include "record/launch/recording.h"
#include "record/monitor.h"

namespace wg::record {
namespace {

void SetTrigger(const std::string& range, wire::Settings& settings) {
  if (range == "api" || range == "cudaProfilerApi") {
    settings.trigger = wire::Trigger::kProfilerApi;
  } else if (!range.empty()) {
    constexpr std::string_view kPrefix = "range:";  // For a range that is itself called "api".
    if (range == kPrefix) throw UsageError("--capture-range takes a name after range:.");
    settings.trigger = wire::Trigger::kRange;
    SetText(settings.trigger_range, range.substr(range.starts_with(kPrefix) ? kPrefix.size() : 0),
            "--capture-range");
  }
}

wire::Settings SettingsFor(const RecordConfig& config) {
  using enum wire::ApiDetail;
  const bool has_detail = (config.mode == Mode::kTrace || config.mode == Mode::kAttach) &&
                          !config.no_detail && config.api != "none";
  const bool confined =
      (has_detail || config.stacks || config.torch || config.memory) && os::KilledForSampling();
  const int64_t usual_cpu_interval_ns = config.no_samples || confined ? 0
                                        : config.stacks               ? os::kMillisecondNs
                                        : has_detail                  ? 10 * os::kMillisecondNs
                                                                      : 0;
  wire::Settings settings{.use_tsc = config.mode != Mode::kMonitor && os::HasStableTsc(),
                          .api = config.api == "all"    ? kAll
                                 : config.api == "none" ? kNone
                                                        : kDefault,
                          .whole_graphs = config.graphs == "whole",
                          .unified_memory = config.unified_memory,
                          .stacks = config.stacks,
                          .torch = config.torch,
                          .samples_detail = has_detail && !config.torch,
                          .confined = confined,
                          .cpu_interval_ns = OrUsual(config.cpu_interval_ns, usual_cpu_interval_ns),
                          .gate_moves = config.mode != Mode::kMonitor && config.gate_moves(),
                          .begins_detached = config.paused || config.duty_percent != 0,
                          .trigger_skip = static_cast<uint64_t>(config.capture_skip),
                          .trigger_count = static_cast<uint64_t>(config.capture_count),
                          .plan = {.assume_no_peers = config.assume_no_peers},
                          .memory = config.memory};
  // Finer digits are noise in a call of microseconds, and would take a quarter of the file.
  if (settings.api == kDefault) settings.call_resolution_ns = 64;
  SetTrigger(config.capture_range, settings);
  return settings;
}

// As `cd FOLDER && NAME=value warpglass ...` would. So PATH finds the command, and the recorder
// sees the same CUDA_VISIBLE_DEVICES as the job.
void EnterSurroundings(const RecordConfig& config) {
  if (!config.folder.empty()) {
    std::error_code failed;
    std::filesystem::current_path(config.folder, failed);
    if (failed) throw UsageError("--folder: cannot enter {}: {}.", config.folder, failed.message());
    setenv("PWD", std::filesystem::current_path().c_str(), 1);
  }
  for (std::string_view value : config.environment) {
    const std::string name(TakeUntil(value, '='));
    setenv(name.c_str(), std::string(value).c_str(), 1);
  }
}

std::string PathFor(const RecordConfig& config) {
  const bool attaches = config.mode == Mode::kAttach || config.joins_job();
  const pid_t pid = attaches ? static_cast<pid_t>(config.pid) : os::ProcessId();
  if (!config.output.empty()) return ExpandOutputName(config.output, pid);
  if (!config.name.empty()) return NewTraceName(config.name, pid);
  // A program that has set its title has arguments in the first word.
  const auto command = attaches ? MaskArguments(os::CommandLineOf(pid), ".") : config.command;
  return NewTraceName(!command.empty() ? command[0] : attaches ? "trace" : "monitor", pid);
}

}  // namespace

Outcome Run(const RecordConfig& config, FrontEnd& front_end) {
  Validate(config);
  EnterSurroundings(config);
  Options options{config, PathFor(config),
                  config.force ? os::IfExists::kReplace : os::IfExists::kRefuse,
                  SettingsFor(config)};
  // Messages name the trace to a user who is still in the other folder.
  if (!config.folder.empty()) options.path = std::filesystem::absolute(options.path);
  RefuseToReplaceInput(options);
  if (config.counters || config.mode == Mode::kMonitor) options.sampling = SamplingFor(config);
  front_end.OnPlanned(options.path);
  switch (config.mode) {
    case Mode::kCounters: return RunCounters(options, front_end);
    case Mode::kInspect: return RunInspection(options, front_end);
    case Mode::kMonitor: return Monitor(options, front_end);
    case Mode::kAttach: return RecordParent(options, front_end);
    case Mode::kTrace: break;
  }
  if (config.joins_job()) return RecordRunningJob(options, front_end);
  PrepareToLaunch(options, front_end);
  return RecordCommand(options, front_end);
}

}  // namespace wg::record
