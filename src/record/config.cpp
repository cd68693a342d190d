#include "record/config.h"

#include <bit>
#include <boost/algorithm/string/replace.hpp>
#include <csignal>

#include "base/error.h"
#include "base/settings_file.h"
#include "base/values.h"

namespace wg::record {
namespace {

using Choice = RecordOption::Choice;
using Decimal = RecordOption::Decimal;
using Number = RecordOption::Number;

void CheckChoice(const std::string& value, const std::string& choices) {
  const bool listed = ("|" + choices + "|").find("|" + value + "|") != std::string::npos;
  if (listed && value.find('|') == std::string::npos) return;
  throw UsageError("'{}' is not one of {}.", value, boost::replace_all_copy(choices, "|", ", "));
}

int64_t ParseNumber(const RecordOption& option, const std::string& text) {
  return option.value_name == "TIME" ? ParseDurationNs(text) : ParseCount(text);
}

SettingValue ValueOf(const RecordOption& option, const RecordConfig& config) {
  const auto get = [&]<class Field>(const Field& field) -> SettingValue {
    if constexpr (std::is_same_v<Field, Number>) {
      const int64_t number = config.*field.field;
      return option.value_name == "TIME" ? SettingValue(FormatDurationExactly(number)) : number;
    } else if constexpr (std::is_same_v<Field, Choice> || std::is_same_v<Field, Decimal>) {
      return config.*field.field;
    } else if constexpr (std::is_same_v<Field, RecordOption::Signal>) {
      const int signal = config.*field;
      return signal == SIGUSR1 ? "USR1" : signal == SIGUSR2 ? "USR2" : std::to_string(signal);
    } else {
      return config.*field;
    }
  };
  return std::visit(get, option.field);
}

// A config that a program has filled in is held to what a command line could give.
void CheckValues(const RecordConfig& config) {
  RecordConfig parsed{.mode = config.mode};
  for (const RecordOption& option : RecordOptions()) {
    try {
      for (const std::string& value : option.Get(config)) option.Set(value, parsed);
    } catch (const UsageError& error) {
      throw UsageError("--{}: {}", option.key(), error.what());
    }
  }
  for (const RecordOption& option : RecordOptions()) {
    if (ValueOf(option, parsed) == ValueOf(option, config)) continue;
    throw UsageError("--{} is not an option of this command.", option.key());
  }
}

void Refuse(bool wrong, const char* message) {
  if (wrong) throw UsageError("{}", message);
}

}  // namespace

std::span<const RecordOption> RecordOptions() {
  using C = RecordConfig;
  using enum RecordOption::Topic;
  constexpr unsigned kTrace = 1, kCounters = 2, kInspect = 4, kMonitor = 8,
                     kAttach = 16;  // By Mode.
  constexpr unsigned kTimeline = kTrace | kAttach, kRunning = kTrace | kCounters | kInspect;
  constexpr unsigned kAll = 31;
  constexpr const char* kLaunches = "NAME[:START:STEP:STOP],...";
  // clang-format off
  static const std::vector<RecordOption> kOptions{
    {kAll, "-o,--output", &C::output, "FILE",
     "The trace; %h is the host, %p the process, %r the rank", kFile},
    {kAll, "--force", &C::force, "", "Replace that file if it exists", kFile},
    {kAll, "--name", &C::name, "NAME", "A name for the run, kept in the trace", kFile},
    {kAll, "--keep-arguments", &C::keep_arguments, "",
     "Store command lines whole, secrets and all", kFile},
    {kAll, "-q,--quiet", &C::quiet, "", "Print no progress and no results", kFile},

    {kRunning, "--command", &C::command, "WORD", "", kCommand},  // For settings files.
    {kTrace, "--pid", Number{&C::pid, "1", "2147483647"}, "PID",
     "Record this running process and those below it, not a command", kCommand},
    {kRunning, "--folder", &C::folder, "DIR",
     "Run the command here; relative paths then start here", kCommand},
    {kRunning, "--env", &C::environment, "NAME=value",
     "Set this variable for the command; may be repeated", kCommand},

    {kTimeline, "--stacks", &C::stacks, "",
     "Record every call's native and Python stack, not only a sample"},
    {kTimeline, "--cpu-interval", Number{&C::cpu_interval_ns}, "TIME",
     "Between CPU samples (default: 10ms, 1ms with --stacks; 0: none)"},
    {kTimeline, "--torch", &C::torch, "",
     "Record every PyTorch operator and module, not only a sample"},
    {kTimeline, "--memory", &C::memory, "",
     "Record every tensor and allocation on a GPU, with its line"},
    {kTimeline, "--no-detail", &C::no_detail, "", "Take no sample of stacks and operators"},
    {kTimeline, "--api", Choice{&C::api}, "default|all|none", "Which API calls to record"},
    {kTimeline, "--graphs", Choice{&C::graphs}, "nodes|whole",
     "Time each node of a CUDA graph, or each launch"},
    {kTimeline, "--unified-memory", &C::unified_memory, "", "Record migrations and page faults"},
    {kTimeline, "--delay", Number{&C::delay_ns}, "TIME", "Begin to capture after this long", kWhen},
    {kTimeline, "--duration", Number{&C::duration_ns, "1ms"}, "TIME",
     "Capture for this long; the command runs on", kWhen},
    {kTimeline, "--capture-range", &C::capture_range, "api|NAME",
     "Capture between cudaProfilerStart and Stop, or in a range", kWhen},
    {kTimeline, "--capture-skip", Number{&C::capture_skip}, "N",
     "Pass over the first N of those in each process", kWhen},
    {kTimeline, "--capture-count", Number{&C::capture_count}, "N",
     "Then capture N of them (default: all)", kWhen},
    {kTimeline, "--duty", Decimal{&C::duty_percent, 0.1, 100}, "PERCENT",
     "Capture this share of the time, in short windows", kWhen},
    {kTimeline, "--last", Number{&C::keep_last_ns, "100ms"}, "TIME",
     "Keep only this much before the end, in bounded disk", kWhen},
    {kTimeline, "--sample-interval", Number{&C::sample_interval_ns, "10ms"}, "TIME",
     "Between samples of GPUs and threads (default: 100ms)"},
    {kTimeline, "--no-samples", &C::no_samples, "", "Take no such samples"},
    {kTimeline, "--save-feed", &C::save_feed, "FILE"},
    {kAttach, "--pid", Number{&C::pid}, "N", "The process"},
    {kAttach, "--fd", Number{&C::link_descriptor}, "N", "A socket to it"},

    {kMonitor, "--pid", Number{&C::pid}, "N", "Watch the GPUs of this process, until it ends"},
    {kMonitor, "--duration", Number{&C::duration_ns}, "TIME",
     "Stop after this long, not at Ctrl-C"},
    {kTrace, "--counters", &C::counters, "", "Also sample the GPUs' hardware counters"},
    {kTrace | kMonitor, "-m,--metrics", &C::metrics, "METRIC,...",
     "Sample these counters, not the usual ones"},
    {kTrace | kMonitor, "--counter-interval", Number{&C::counter_interval_ns, "10us", "100ms"},
     "TIME", "Between samples of the counters (default: 200us; 10ms for monitor)"},
    {kTrace, "--toggle-signal", &C::toggle_signal, "USR1|USR2",
     "This signal to warpglass turns capture on and off", kWhen},
    {kTrace, "--paused", &C::paused, "",
     "Begin with capture off; --pid or the toggle signal turns it on", kWhen},
    {kTrace, "--dump-signal", &C::dump_signal, "USR1|USR2",
     "With --last: this signal saves what is held", kWhen},
    {kTrace, "--dump-on-slow-step", Decimal{&C::slow_step_factor, 1.2, 1e6}, "FACTOR",
     "Save the stretch around a step that is so many times the usual", kWhen},
    {kTrace, "--dump-interval", Number{&C::dump_interval_ns}, "TIME",
     "With it: the least time between two dumps (default: 5m)", kWhen},
    {kTrace, "--linger", Number{&C::linger_ns}, "TIME",
     "Wait so long for leftover children to use a GPU (default: 5s)", kWhen},
    {kTrace, "--no-preload", &C::no_preload, "",
     "Leave LD_PRELOAD alone; _exit then counts as a kill"},

    {kCounters, "-m,--metrics", &C::metrics, "METRIC,...", "See `warpglass metrics`"},
    {kCounters, "--set", &C::metric_sets, "SET",
     "basic (the default), memory, compute, occupancy or roofline"},
    {kCounters, "--kernels", &C::kernels, kLaunches,
     "Measure these launches (default: the first 3 of each kernel)"},
    {kCounters, "--ranges", &C::ranges, kLaunches, "Measure these NVTX or SDK ranges, not kernels"},
    {kCounters, "--max-launches", Number{&C::max_launches, "1"}, "N",
     "Measure at most N launches or ranges in a process (default: 1000)"},
    {kCounters, "--rerun", &C::rerun, "",
     "With --ranges, run the command again for each further pass"},

    {kInspect, "--mode", Choice{&C::inspect_mode}, "bblatency|memlatency|instcount",
     "Basic blocks, memory instructions or counts (default: all three)"},
    {kInspect, "--kernels", &C::kernels, kLaunches,
     "Inspect these kernels or launches (default: the hottest kernels)"},
    {kInspect, "--top", Number{&C::top, "1"}, "N",
     "Take the N hottest kernels (default: 10, or all of --kernels)"},
    {kInspect, "--max-launches", Number{&C::max_launches, "1"}, "N",
     "Count N launches of a kernel at most (default: 10, or 100 with --kernels)"},
    {kInspect, "--sample-cycles", Number{&C::sample_cycles, "32", "2147483648"}, "N",
     "Between samples, a power of two (default: 65536; 4096 with launch numbers)"},
    {kInspect, "--rerun", &C::rerun, "", "Run the command a second time, to count instructions"},
    {kInspect, "--once", &C::once, "", "Run the command only once (the default)"},
    {kInspect, "--no-source", &C::no_source, "", "Keep source text out of the trace"},
    {kInspect, "--source-dir", &C::source_folders, "DIR", "Look for source files here first"},
    {kInspect, "--save-raw", &C::save_raw, "DIR"},
    {kInspect, "--from-raw", &C::from_raw, "DIR"},
    {kCounters | kInspect, "--assume-no-peers", &C::assume_no_peers, "",
     "No kernel waits for a peer: measure all in full, and hang if one does"},
  };
  // clang-format on
  return kOptions;
}

void RecordOption::Set(const std::string& value, RecordConfig& config) const {
  if (const auto* number = std::get_if<Number>(&field)) {
    const int64_t parsed = config.*number->field = ParseNumber(*this, value);
    if (number->least != nullptr && parsed < ParseNumber(*this, number->least)) {
      throw UsageError("{} is below the least, {}.", value, number->least);
    }
    if (number->most != nullptr && parsed > ParseNumber(*this, number->most)) {
      throw UsageError("{} is above the most, {}.", value, number->most);
    }
  } else if (const auto* decimal = std::get_if<Decimal>(&field)) {
    const double parsed = config.*decimal->field = ParseDecimal(value);
    if (parsed < decimal->least || parsed > decimal->most) {
      throw UsageError("{} is not from {} to {}.", value, decimal->least, decimal->most);
    }
  } else if (const auto* choice = std::get_if<Choice>(&field)) {
    CheckChoice(value, value_name);
    config.*choice->field = value;
  } else if (const auto* signal = std::get_if<Signal>(&field)) {
    CheckChoice(value.substr(value.starts_with("SIG") ? 3 : 0), value_name);
    config.** signal = value.ends_with('1') ? SIGUSR1 : SIGUSR2;
  } else if (const auto* flag = std::get_if<Flag>(&field)) {
    CheckChoice(value, "true|false");
    config.** flag = value == "true";
  } else if (const auto* list = std::get_if<List>(&field)) {
    (config.**list).push_back(value);
  } else {
    config.*std::get<Text>(field) = value;
  }
}

std::vector<std::string> RecordOption::Get(const RecordConfig& config) const {
  const SettingValue value = ValueOf(*this, config);
  if (!IsFor(config.mode) || value == ValueOf(*this, {})) return {};
  const auto as_written = []<class Value>(const Value& given) -> std::vector<std::string> {
    if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
      return given;
    } else {
      return {fmt::format("{}", given)};
    }
  };
  return std::visit(as_written, value);
}

void Validate(const RecordConfig& config) {
  constexpr int64_t kLeastCpuIntervalNs = 100'000;
  CheckValues(config);
  const bool launches = config.mode != Mode::kMonitor && config.mode != Mode::kAttach;
  Refuse(launches && config.command.empty() && !config.joins_job(),
         "no command was given.\n  It follows --, as in: warpglass trace -- ./app");
  Refuse(config.joins_job() && !config.command.empty(),
         "--pid cannot go with a command: it records a job that is running already.");
  Refuse(config.joins_job() &&
             (!config.folder.empty() || !config.environment.empty() || config.no_preload ||
              config.paused || config.toggle_signal != 0 || config.dump_signal != 0),
         "--folder, --env, --no-preload, --paused and the options for signals cannot go with "
         "--pid: they are for a command that Warpglass starts.");
  for (const std::string& entry : config.environment) {
    // It is not quoted, since it may be a secret.
    const size_t name_end = entry.find_first_of("= \t");
    Refuse(name_end == 0 || name_end == std::string::npos || entry[name_end] != '=',
           "--env takes NAME=value, with no space in the name.");
  }
  Refuse(config.mode == Mode::kAttach && (config.pid == 0 || config.link_descriptor < 0),
         "--pid and --fd are required.");
  Refuse(!config.stacks && config.cpu_interval_ns > 0 && (config.no_detail || config.api == "none"),
         "--cpu-interval cannot go with --no-detail or --api none: a CPU sample is a stack.");
  Refuse(config.stacks && config.api == "none",
         "--stacks cannot go with --api none: a stack belongs to a call.");
  Refuse(config.memory && config.api == "none",
         "--memory cannot go with --api none: an allocation is a call.");
  Refuse(config.memory && (config.gate_moves() || !config.capture_range.empty()),
         "--memory cannot go with --delay, --duration, --duty, --paused, --toggle-signal or "
         "--capture-range: what is live depends on all that came before.\n"
         "  Use --last to keep the trace small.");
  Refuse(config.cpu_interval_ns > 0 && config.cpu_interval_ns < kLeastCpuIntervalNs,
         "--cpu-interval is below the least, 100us.");
  Refuse(config.capture_range.empty() && (config.capture_skip != 0 || config.capture_count != 0),
         "--capture-skip and --capture-count need --capture-range.");
  Refuse(!config.capture_range.empty() && config.gate_moves(),
         "--capture-range cannot go with --delay, --duration, --duty, --paused or --toggle-signal: "
         "either the program or Warpglass decides when to capture.\n"
         "  Use --capture-skip and --capture-count instead.");
  Refuse(config.paused && config.delay_ns != 0, "--paused cannot go with --delay.");
  Refuse(config.slow_step_factor != 0 && config.keep_last_ns != 0 &&
             config.keep_last_ns < os::kSecondNs,
         "--dump-on-slow-step needs a --last of 1s or more.");
  Refuse(config.dump_interval_ns != kAutomatic && config.slow_step_factor == 0,
         "--dump-interval needs --dump-on-slow-step.");
  Refuse(config.dump_signal != 0 && config.keep_last_ns == 0, "--dump-signal needs --last.");
  Refuse(config.dump_signal != 0 && config.dump_signal == config.toggle_signal,
         "--dump-signal and --toggle-signal must differ.");
  Refuse(config.mode == Mode::kTrace && !config.counters &&
             (!config.metrics.empty() || config.counter_interval_ns != kAutomatic),
         "--metrics and --counter-interval need --counters.");
  Refuse(!config.kernels.empty() && !config.ranges.empty(),
         "--kernels cannot go with --ranges: the counters serve either single kernels or whole "
         "ranges.\n  Run the command once for each.");
  Refuse(config.once && config.rerun, "--once cannot go with --rerun.");
  Refuse(config.sample_cycles != kAutomatic &&
             !std::has_single_bit(static_cast<uint64_t>(config.sample_cycles)),
         "--sample-cycles takes a power of two.");
}

std::string ToToml(const RecordConfig& config) {
  CheckValues(config);
  std::string text;
  for (const RecordOption& option : RecordOptions()) {
    if (!option.Get(config).empty()) text += WriteSetting(option.key(), ValueOf(option, config));
  }
  if (FromToml(config.mode, text, "the saved settings") == config) return text;
  throw UsageError("the settings cannot be saved: one of them is not UTF-8 text.");
}

RecordConfig FromToml(Mode mode, std::string_view text, const std::string& file_name) {
  RecordConfig config{.mode = mode};
  ReadSettings(
      text, file_name, [&](const std::string& key, const std::vector<std::string>& values) {
        const auto options = RecordOptions();
        const auto option = std::ranges::find_if(options, [&](const RecordOption& each) {
          return each.IsFor(mode) && each.key() == key;
        });
        Refuse(option == options.end(), "there is no such option.");
        Refuse(values.size() > 1 && !std::holds_alternative<RecordOption::List>(option->field),
               "it takes one value.");
        for (const std::string& value : values) option->Set(value, config);
      });
  return config;
}

}  // namespace wg::record
