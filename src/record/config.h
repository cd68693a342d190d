// What to record, as plain data. Each field is an option of the command line, which RecordOptions
// names and describes, so a front end lists no field itself.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "os/clock.h"

namespace wg::record {

// One for each command. kAttach is `record`, through which the SDK records its own process.
enum class Mode : uint8_t { kTrace, kCounters, kInspect, kMonitor, kAttach };

// A number that leaves the choice to Warpglass.
inline constexpr int64_t kAutomatic = -1;
inline int64_t OrUsual(int64_t value, int64_t usual) { return value == kAutomatic ? usual : value; }

struct RecordConfig {
  bool operator==(const RecordConfig&) const = default;
  // Whether it is `trace --pid`.
  bool joins_job() const { return mode == Mode::kTrace && pid != 0; }
  // Whether Warpglass turns capture on and off. With --pid, the duration ends the recording.
  bool gate_moves() const {
    return delay_ns != 0 || (duration_ns != 0 && !joins_job()) || toggle_signal != 0 || paused ||
           duty_percent != 0;
  }

  Mode mode = Mode::kTrace;
  std::vector<std::string> command;
  std::string folder;
  std::vector<std::string> environment;  // NAME=value
  int64_t pid = 0;
  int64_t link_descriptor = -1;

  std::string output, name;
  bool force = false, keep_arguments = false, quiet = false;

  // The timeline.
  std::string api = "default", graphs = "nodes";
  bool stacks = false, torch = false, memory = false, unified_memory = false;
  bool no_detail = false, no_samples = false, no_preload = false;
  int64_t cpu_interval_ns = kAutomatic;
  int64_t sample_interval_ns = 100 * os::kMillisecondNs;
  int64_t linger_ns = 5 * os::kSecondNs;

  // When to capture, and how much to keep. 0 is not set.
  int64_t delay_ns = 0, duration_ns = 0, keep_last_ns = 0;
  std::string capture_range;
  int64_t capture_skip = 0, capture_count = 0;
  int toggle_signal = 0, dump_signal = 0;
  bool paused = false;
  double duty_percent = 0, slow_step_factor = 0;
  int64_t dump_interval_ns = kAutomatic;

  // Counters, sampled or exact, and inspection.
  bool counters = false;
  int64_t counter_interval_ns = kAutomatic;
  std::vector<std::string> metrics, metric_sets;
  std::string kernels, ranges;
  int64_t max_launches = kAutomatic;
  bool rerun = false, once = false, assume_no_peers = false;
  std::string inspect_mode;
  int64_t top = kAutomatic, sample_cycles = kAutomatic;
  bool no_source = false;
  std::vector<std::string> source_folders;

  // For tests.
  std::string save_feed, save_raw, from_raw;
};

struct RecordOption {
  using Flag = bool RecordConfig::*;
  using Text = std::string RecordConfig::*;
  using List = std::vector<std::string> RecordConfig::*;
  using Signal = int RecordConfig::*;
  // One of the words in `value_name`.
  struct Choice {
    Text field;
  };
  // A time if `value_name` is "TIME", and else a count. The limits are written as a value is.
  struct Number {
    int64_t RecordConfig::* field;
    const char* least = nullptr;
    const char* most = nullptr;
  };
  struct Decimal {
    double RecordConfig::* field;
    double least, most;
  };
  // What it decides. A form has a part for each.
  enum class Topic : uint8_t { kCommand, kCollect, kWhen, kFile };

  bool IsFor(Mode mode) const { return (modes >> static_cast<int>(mode) & 1) != 0; }
  // As in a settings file, such as "output".
  std::string key() const { return names.substr(names.find("--") + 2); }
  // Takes a value as a user writes it; a List grows by it. Throws a UsageError.
  void Set(const std::string& value, RecordConfig& config) const;
  // What Set would have to be given; nothing if the field is at its default.
  std::vector<std::string> Get(const RecordConfig& config) const;

  unsigned modes;
  std::string names;  // Like "-o,--output".
  std::variant<Flag, Text, List, Signal, Choice, Number, Decimal> field;
  std::string value_name;
  std::string help;  // Empty for an option that is not meant for people.
  Topic topic = Topic::kCollect;
};

std::span<const RecordOption> RecordOptions();

// Throws a UsageError for a value that its option does not take, a field that the mode has no
// option for, or options that cannot go together.
void Validate(const RecordConfig& config);

// The TOML that --config reads, with the fields that are not at their defaults. The mode is not in
// it: that is the command which is given the file. Both throw a UsageError.
std::string ToToml(const RecordConfig& config);
RecordConfig FromToml(Mode mode, std::string_view text, const std::string& file_name);

}  // namespace wg::record
