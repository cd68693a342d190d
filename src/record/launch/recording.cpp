#include "record/launch/recording.h"

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>

#include "os/limits.h"
#include "os/process_info.h"
#include "os/shared_with_forks.h"
#include "record/join/joined_job.h"
#include "record/join/paused_job.h"
#include "record/launch/environment.h"
#include "record/recorder.h"
#include "store/format.h"
#include "store/trace.h"
#include "wire/ring.h"

namespace wg::record {
namespace {

// The launcher's socket pairs, the trace, and the links to the uploader and the dashboard.
constexpr int kNeededDescriptors = 10;
// The recorder's tables, its threads' stacks and a few rings.
constexpr size_t kNeededMemoryMib = 64;
// NVIDIA's libraries for counters abort when they run out of memory.
constexpr size_t kNeededForCountersMib = 512;
// The program loads the probe on its own stack.
constexpr uint64_t kNeededStackKib = 48;

std::optional<std::string> LimitInTheWay(size_t memory_mib) {
  if (const int free = os::FreeDescriptors(kNeededDescriptors); free < kNeededDescriptors) {
    return fmt::format("recording needs {} free file descriptors, and `ulimit -n` leaves {}",
                       kNeededDescriptors, free);
  }
  // The limit applies to shared memory too.
  if (const uint64_t bytes = os::SoftLimit(RLIMIT_FSIZE); bytes < wire::kSmallestRingBytes) {
    return fmt::format("recording needs files of {} KiB, and `ulimit -f` allows {} KiB",
                       wire::kSmallestRingBytes >> 10, bytes >> 10);
  }
  if (const uint64_t kib = os::SoftLimit(RLIMIT_STACK) >> 10; kib < kNeededStackKib) {
    return fmt::format("recording needs {} KiB of stack, and `ulimit -s` allows {} KiB",
                       kNeededStackKib, kib);
  }
  if (!os::CanMap(memory_mib << 20)) {
    return fmt::format("recording needs {} MiB of memory, and `ulimit -v` or `-d` leaves less",
                       memory_mib);
  }
  return std::nullopt;
}

// The trace and the socket of one run. If it ends without Run or HandOver, it leaves no file, and
// one that it was to replace is untouched.
class Recording {
 public:
  Recording(const Options& options, bool preload, FrontEnd& front_end)
      : options_(options),
        front_end_(front_end),
        environment_(ProbeEnvironment::For(listener_->name(), preload)),
        output_(TraceOutput::Create(options, front_end)) {
    // For the shim: see probe/shim/graph_makers.c.
    if (preload && (options.gate_moves() || !options.capture_range.empty()))
      environment_.entries.emplace_back("WARPGLASS_WATCH_GRAPHS=1");
    if (!path_) throw std::bad_alloc();
    options.path.copy(path_->data(), path_->size() - 1);
  }

  // In the recorder's process. Reports its own failures, and returns an exit status.
  int Run(os::Job job, JoinedJob* joined = nullptr) {
    try {
      const bool whole = Record(options_, std::move(*listener_), std::move(job),
                                environment_.warnings, *output_, front_end_, joined);
      if (!Settle()) return 1;
      if (!whole) {
        front_end_.Tell(
            fmt::format("killed while the command was running, so {} is cut short.", path()));
      } else if (!options_.quiet && options_.settings.plan.engine == wire::Engine::kTimeline) {
        front_end_.OnTimelineRecorded(path());
      }
      return whole ? 0 : 1;
    } catch (const std::exception& error) {
      front_end_.Tell(fmt::format("recording has stopped: {}\n  The command is not affected.{}",
                                  error.what(),
                                  Settle() ? " The trace opens, and is cut short." : ""));
      return 1;
    }
  }

  // For the process that forks the recorder: lets go of all that is now the recorder's.
  void HandOver() {
    output_->trace_file().HandOver();
    output_.reset();
    listener_.reset();
  }

  // A job that is running gets none, so what is amiss with ours does not matter.
  void DropEnvironment() { environment_ = {}; }
  const std::vector<std::string>& environment() const { return environment_.entries; }
  const std::string& socket_name() const { return listener_->name(); }
  const os::File& file() const { return output_->trace_file().file(); }
  // Where the trace is once the recorder has ended; empty if it is lost.
  std::string path() const { return path_->data(); }

 private:
  // False if the trace is lost.
  bool Settle() {
    front_end_.OnProgressEnd();
    const TraceFile::Whereabouts trace = output_->trace_file().Settle();
    if (!trace.news.empty()) front_end_.Tell(trace.news);
    path_->fill('\0');
    return trace.path.copy(path_->data(), path_->size() - 1) > 0;
  }

  using Path = std::array<char, PATH_MAX>;

  const Options& options_;
  FrontEnd& front_end_;
  std::optional<os::Listener> listener_{std::in_place};
  ProbeEnvironment environment_;
  std::unique_ptr<TraceOutput> output_;
  std::shared_ptr<Path> path_ = os::MakeSharedWithForks<Path>();
};

}  // namespace

void RefuseToReplaceInput(const Options& options) {
  const std::string& path = options.path;
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return;
  const bool named = std::ranges::any_of(options.command, [&](const std::string& word) {
    return std::filesystem::equivalent(word, path, absent) ||
           std::filesystem::equivalent(word.substr(word.find('=') + 1), path, absent);
  });
  if (!named) return;
  const std::string start = os::File::OpenForReading(path).FirstBytes(sizeof(store::FileHeader));
  if (start.empty() || store::Trace::Recognises(start)) return;
  throw UsageError("-o names {}, which is also an input of the command.\n  Choose another name.",
                   path);
}

void PrepareToLaunch(const Options& options, FrontEnd& front_end) {
  os::CheckCommand(options.command[0]);
  os::RaiseOwnLimits();
  const bool loads_counters = options.mode != Mode::kTrace || options.counters;
  const auto reason = LimitInTheWay(loads_counters ? kNeededForCountersMib : kNeededMemoryMib);
  if (!reason) return;
  std::error_code absent;
  if (options.if_exists == os::IfExists::kRefuse && std::filesystem::exists(options.path, absent)) {
    throw os::AlreadyExists(options.path);
  }
  front_end.Tell(fmt::format(
      "the command runs unrecorded: {}.\n  {} is not written. Raise the limit to record.", *reason,
      options.path));
  os::BecomeCommand(options.command);
}

Outcome RecordCommand(const Options& options, FrontEnd& front_end) {
  Recording recording(options, !options.no_preload, front_end);
  const int status =
      os::Launch({.command = options.command,
                  .environment = recording.environment(),
                  .use_tsc = options.settings.use_tsc,
                  .toggle_signal = options.toggle_signal,
                  .dump_signal = options.dump_signal,
                  .helper = front_end.OnTraceCreated(options.path, recording.file()),
                  .keeps_signals = options.mode == Mode::kTrace},
                 {.record = [&](os::Job job) { return recording.Run(std::move(job)); },
                  .release = [&] { recording.HandOver(); },
                  .tell = [&](std::string_view message) { front_end.Tell(message); },
                  .signalled = [&](int signal) { front_end.OnSignal(signal); }});
  return {status, recording.path()};
}

Outcome RecordRunningJob(const Options& options, FrontEnd& front_end) {
  const auto pid = static_cast<pid_t>(options.pid);
  if (os::ProcessWatch(pid).Doomed()) throw Error("there is no process {}.", pid);
  if (std::optional<Outcome> outcome = RecordPausedJob(options, front_end)) return *outcome;
  os::RaiseOwnLimits();
  Recording recording(options, false, front_end);
  recording.DropEnvironment();
  front_end.OnTraceCreated(options.path, recording.file());
  os::Job job{.start = os::ReadClocks(options.settings.use_tsc),
              .command = os::CommandLineOf(pid),
              .target = pid};
  JoinedJob joined(options, recording.socket_name(), front_end);
  const int status = recording.Run(std::move(job), &joined);
  if (joined.has_recorded()) return {status, recording.path()};
  front_end.Tell(
      "nothing was recorded. The job is being recorded already, or its GPU was never idle, or its "
      "probe could not reach this command, as from a container with a network of its own.");
  return {1, recording.path()};
}

Outcome RecordParent(const Options& options, FrontEnd& front_end) {
  os::BecomeRecorder();
  // The caller's own descriptor stays open until this process ends, when the trace is whole.
  const auto pid = static_cast<pid_t>(options.pid);
  os::Job job{.command = os::CommandLineOf(pid),
              .target = pid,
              .link = os::Descriptor::CopyOf(static_cast<int>(options.link_descriptor))};
  Recording recording(options, false, front_end);
  job.start = os::ReadClocks(options.settings.use_tsc);
  for (const std::string& entry : recording.environment()) os::SendIfOpen(job.link, entry + '\0');
  os::SendIfOpen(job.link, {"\0", 1});
  return {recording.Run(std::move(job)), recording.path()};
}

}  // namespace wg::record
