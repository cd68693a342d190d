#include "cli/record_options.h"

#include "base/error.h"
#include "cli/output_name.h"
#include "cli/values.h"

namespace wg::cli {
namespace {

// For options to which 0 would mean "not given".
void DeclareTime(Arguments& arguments, const std::string& name, int64_t& target_ns,
                 int64_t least_ms, const std::string& help) {
  const auto parse = [&target_ns, least_ms](const std::string& value) {
    target_ns = ParseDurationNs(value);
    if (target_ns < least_ms * os::kMillisecondNs)
      throw UsageError("{} is below the least, {}ms.", value, least_ms);
  };
  arguments.Custom(name, "TIME", parse, help);
}

}  // namespace

TraceFileOptions::TraceFileOptions(Arguments& arguments) {
  arguments.Text("-o,--output", "FILE", path_,
                 "The trace; %h is the host, %p the process, %r the rank");
  arguments.Flag("--force", force_, "Replace that file if it exists");
  arguments.Text("--name", "NAME", name_, "A name for the run, kept in the trace");
  arguments.Flag("--keep-arguments", keep_arguments_, "Store command lines whole, secrets and all");
}

void TraceFileOptions::Resolve(const std::string& subject, int64_t pid,
                               record::Options& options) const {
  options.name = name_;
  options.keep_arguments = keep_arguments_;
  options.source = "warpglass " WARPGLASS_VERSION;
  options.if_exists = force_ ? os::IfExists::kReplace : os::IfExists::kRefuse;
  options.path = path_.empty() ? NewTraceName(name_.empty() ? subject : name_, pid)
                               : ExpandOutputName(path_, pid);
}

RecordOptions::RecordOptions(Arguments& arguments) : file_(arguments) {
  arguments.Flag("--stacks", options_.settings.stacks,
                 "Record native and Python call stacks, and sample the CPU");
  arguments.Duration("--cpu-interval", cpu_interval_ns_,
                     "With it: between CPU samples (default: 1ms; 0 takes none)");
  arguments.Flag("--torch", options_.settings.torch,
                 "Record PyTorch's operators, shapes and record_function ranges");
  arguments.Choice("--api", {"default", "all", "none"}, api_, "Which API calls to record");
  arguments.Choice("--graphs", {"nodes", "whole"}, graphs_,
                   "Time each node of a CUDA graph, or each launch");
  arguments.Flag("--unified-memory", options_.settings.unified_memory,
                 "Record migrations and page faults");
  arguments.Duration("--delay", options_.delay_ns, "Begin to capture after this long");
  DeclareTime(arguments, "--duration", options_.duration_ns, 1,
              "Capture for this long; the command runs on");
  arguments.Text("--capture-range", "api|NAME", capture_range_,
                 "Capture between cudaProfilerStart and Stop, or in a range");
  arguments.Count("--capture-skip", capture_skip_,
                  "Pass over the first N of those in each process");
  arguments.Count("--capture-count", capture_count_, "Then capture N of them (default: all)");
  DeclareTime(arguments, "--last", options_.keep_last_ns, 100,
              "Keep only this much before the end, in bounded disk");
  DeclareTime(arguments, "--sample-interval", options_.sample_period_ns, 10,
              "Between samples of GPUs and threads (default: 100ms)");
  arguments.Flag("--no-samples", no_samples_, "Take no such samples");
  arguments.Flag("-q,--quiet", quiet_, "Print no progress and no summary");
  arguments.Text("--save-feed", "FILE", options_.feed_path,
                 "Also save the probes' own output, for tests");
  arguments.Hidden();
  arguments.AllowConfigFile();
}

record::Options RecordOptions::Resolve(const std::string& program, int64_t pid,
                                       bool toggled_by_signal) const {
  record::Options options = options_;
  file_.Resolve(program, pid, options);
  if (no_samples_) options.sample_period_ns = 0;

  wire::Settings& settings = options.settings;
  settings.use_tsc = os::HasStableTsc();
  settings.api = api_ == "all"    ? wire::ApiDetail::kAll
                 : api_ == "none" ? wire::ApiDetail::kNone
                                  : wire::ApiDetail::kDefault;
  settings.whole_graphs = graphs_ == "whole";
  settings.gate_moves = options.delay_ns != 0 || options.duration_ns != 0 || toggled_by_signal;
  ResolveStacks(settings);
  ResolveCaptureRange(settings);
  return options;
}

void RecordOptions::ResolveStacks(wire::Settings& settings) const {
  constexpr int64_t kLeastIntervalNs = 100'000;
  if (!settings.stacks) {
    if (cpu_interval_ns_ >= 0) throw UsageError("--cpu-interval needs --stacks.");
    return;
  }
  if (settings.api == wire::ApiDetail::kNone)
    throw UsageError("--stacks cannot go with --api none: a stack belongs to a call.");
  if (cpu_interval_ns_ > 0 && cpu_interval_ns_ < kLeastIntervalNs)
    throw UsageError("--cpu-interval is below the least, 100us.");
  settings.cpu_interval_ns = cpu_interval_ns_ >= 0 ? cpu_interval_ns_
                             : no_samples_         ? 0
                                                   : os::kMillisecondNs;
}

void RecordOptions::ResolveCaptureRange(wire::Settings& settings) const {
  if (capture_range_.empty()) {
    if (capture_skip_ != 0 || capture_count_ != 0) {
      throw UsageError("--capture-skip and --capture-count need --capture-range.");
    }
    return;
  }
  if (settings.gate_moves) {
    throw UsageError(
        "--capture-range cannot go with --delay, --duration or --toggle-signal: either the program "
        "or Warpglass decides when to capture.\n  Use --capture-skip and --capture-count instead.");
  }
  settings.trigger_skip = capture_skip_;
  settings.trigger_count = capture_count_;
  if (capture_range_ == "api" || capture_range_ == "cudaProfilerApi") {
    settings.trigger = wire::Trigger::kProfilerApi;
    return;
  }
  constexpr std::string_view kPrefix = "range:";  // For a range that is itself called "api".
  const std::string name =
      capture_range_.substr(capture_range_.starts_with(kPrefix) ? kPrefix.size() : 0);
  if (name.empty() || name.size() >= settings.trigger_range.size()) {
    throw UsageError("--capture-range takes a name of 1 to {} bytes.",
                     settings.trigger_range.size() - 1);
  }
  settings.trigger = wire::Trigger::kRange;
  name.copy(settings.trigger_range.data(), name.size());
}

}  // namespace wg::cli
