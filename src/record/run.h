// The way into src/record: it checks a config, and runs the command as often as that takes.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "os/file.h"
#include "record/config.h"
#include "store/row_sink.h"

namespace wg::record {

struct Options;
class TraceOutput;

struct Progress {
  int64_t elapsed_ns;
  uint64_t work = 0;
  uint64_t calls = 0;
  uint64_t file_bytes = 0;
  bool capturing = true;
};

// Shows a run to its user.
class FrontEnd : public store::RowSink {
 public:
  virtual void Tell(std::string_view message) = 0;

  // The config is valid, and nothing has been made yet. It may throw.
  virtual void OnPlanned(const std::string& /*path*/) {}
  // Just before a command starts. Returns any child that it starts, which is no part of the job.
  virtual pid_t OnTraceCreated(const std::string& /*path*/, const os::File& /*trace*/) { return 0; }
  virtual void OnSignal(int /*signal*/) {}
  // For a monitor that watches only some GPUs.
  virtual void OnGpusChosen(const std::set<int64_t>& /*devices*/) {}

  // The rest, and Write with each row, run in the recorder. If a command is launched, that is a
  // fork of this process. With `quiet` there is no progress, and no OnTimelineRecorded.
  // The command runs, and `path` is its trace from now on, whatever it was before.
  virtual void OnRecording(const std::string& /*path*/) {}
  // The trace's file has just been brought up to date. `is_last` comes before it is finished.
  virtual void OnFlushed(const Options& /*options*/, TraceOutput& /*output*/, int64_t /*now_ns*/,
                         bool /*is_last*/) {}
  virtual void OnProgress(const Progress& /*progress*/) {}
  virtual void OnProgressEnd() {}
  virtual void OnTimelineRecorded(const std::string& /*path*/) {}
};

struct Outcome {
  int status = 0;         // The command's, as a shell would give it. With none, 1 for a failure.
  std::string path;       // Where the trace is; empty if it is lost.
  bool measured = false;  // It holds exact counters or an inspection, and may be read.
  std::string hint;       // What another run could add.
};

// This process must have no other threads. It takes on the config's folder and environment.
// Throws a UsageError or an os::CommandError before any trace is left, or an Error. If limits leave
// no room to record, this process becomes the command.
// After kMonitor, kAttach and --pid, end it without destructors: NVML's thread may be inside the
// driver.
Outcome Run(const RecordConfig& config, FrontEnd& front_end);

}  // namespace wg::record
