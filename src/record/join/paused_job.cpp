#include "record/join/paused_job.h"

#include <fmt/format.h>

#include <filesystem>

#include "os/launch/launcher.h"
#include "os/launch/stop_signals.h"
#include "os/process_info.h"
#include "os/staged_file.h"
#include "record/join/remote_control.h"
#include "record/stretch.h"

namespace wg::record {
namespace {

constexpr int kLookPeriodMs = 10;
constexpr int kLongestReplyMs = 60'000;

// Empty unless `pid` is a `warpglass trace` whose recorder runs. The recorder of a program that
// records itself is no child of it, and may be anyone's.
std::optional<pid_t> RecorderOf(pid_t pid) {
  const std::vector<std::string> command = os::CommandLineOf(pid);
  for (const pid_t child : os::ChildrenOf(pid)) {
    const auto status = os::StatusOfProcess(child);
    if (status && status->name == "wg-recorder" && os::CommandLineOf(child) == command)
      return child;
  }
  return std::nullopt;
}

// The nearest above `pid`, or else all those below it.
std::vector<pid_t> LaunchersOf(pid_t pid) {
  for (pid_t above = pid; above > 0;
       above = os::StatusOfProcess(above).value_or(os::TaskStatus{}).parent) {
    if (RecorderOf(above)) return {above};
  }
  std::vector<pid_t> below = os::DescendantsOf(pid);
  std::erase_if(below, [](pid_t each) { return !RecorderOf(each); });
  return below;
}

void RefuseOptionsOfTheJob(const RecordConfig& config) {
  for (const RecordOption& option : RecordOptions()) {
    const std::string key = option.key();
    if (option.Get(config).empty() || key == "pid" || key == "duration" || key == "output" ||
        key == "force" || key == "quiet") {
      continue;
    }
    throw UsageError(
        "--{} cannot be set here: the job runs under `warpglass trace`, and is recorded with the "
        "options that it was started with.",
        key);
  }
}

os::Peer TurnCaptureOn(pid_t launcher) {
  std::optional<os::Peer> recorder = os::Connect(ControlSocketOf(launcher), os::kSecondNs);
  // Anyone could have taken the name.
  if (!recorder || recorder->pid != RecorderOf(launcher)) {
    throw Error("the job runs under `warpglass trace` (process {}), which does not answer.",
                launcher);
  }
  os::WaitForInput(recorder->socket.number(), -1, kLongestReplyMs);
  const auto reply = os::ReceiveMessage(recorder->socket);
  if (!reply) throw Error("the job's recorder has ended.");
  switch (static_cast<Reply>((*reply)[0])) {
    case Reply::kCapturing: return std::move(*recorder);
    case Reply::kNotPaused:
      throw Error(
          "the job is being recorded already, by `warpglass trace` (process {}).\n  That trace can "
          "be read while it grows.",
          launcher);
    case Reply::kOtherUser:
      throw Error("the job runs under another user's `warpglass trace`. Run this as that user.");
    case Reply::kNoFile:
      throw Error("the job's own trace is not a regular file, so nothing can be copied from it.");
  }
  throw Error("the job runs under another version of Warpglass. Use that one.");
}

}  // namespace

std::optional<Outcome> RecordPausedJob(const Options& options, FrontEnd& front_end) {
  const std::vector<pid_t> launchers = LaunchersOf(static_cast<pid_t>(options.pid));
  if (launchers.empty()) return std::nullopt;
  if (launchers.size() > 1) {
    throw Error("several `warpglass trace` run below process {}: {}.\n  Give --pid one at a time.",
                options.pid, fmt::join(launchers, ", "));
  }
  RefuseOptionsOfTheJob(options);
  std::error_code absent;
  if (options.if_exists == os::IfExists::kRefuse && std::filesystem::exists(options.path, absent))
    throw os::AlreadyExists(options.path);
  os::StagedFile staged(options.path);
  front_end.OnTraceCreated(options.path, staged.file());

  const os::StopSignals stop_signals;
  const int64_t from_ns = os::NowNs();
  const os::Peer recorder = TurnCaptureOn(launchers[0]);
  if (!options.quiet) {
    front_end.Tell(fmt::format("recording the paused job{}. It runs on afterwards.",
                               options.duration_ns != 0 ? "" : " until Ctrl-C"));
  }
  const int64_t end_ns = options.duration_ns != 0 ? os::NowNs() + options.duration_ns : INT64_MAX;
  // The recorder speaks first if the job ends.
  while (os::NowNs() < end_ns && !stop_signals.HasCome() &&
         !os::WaitForInput(recorder.socket.number(), -1, kLookPeriodMs)) {
  }
  os::SendIfOpen(recorder.socket, "s");
  os::WaitForInput(recorder.socket.number(), -1, kLongestReplyMs);
  os::Descriptor trace = os::ReceiveDescriptor(recorder);
  if (!trace) throw Error("the job's recorder has gone. What it recorded is in its own trace.");

  SaveStretch(store::Trace::Open(os::File(std::move(trace), "the job's trace")), from_ns,
              os::NowNs(), std::nullopt, staged.file().Duplicate(), &front_end);
  staged.Publish(options.if_exists);
  if (!options.quiet) front_end.OnTimelineRecorded(options.path);
  return Outcome{.path = options.path};
}

}  // namespace wg::record
