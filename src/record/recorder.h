#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "os/local_socket.h"
#include "record/options.h"
#include "record/trace_output.h"

namespace wg::record {

// What is to be recorded.
struct Job {
  os::ClockReading start;
  std::vector<std::string> command;
  pid_t target = 0;
  // The target's parent, which sends Messages and adopts its orphans. With none, the target itself
  // started us, and any byte from it means stop.
  pid_t launcher = 0;
  pid_t helper = 0;  // A child of the launcher that is no part of the job.
  os::Descriptor link;
  std::vector<std::string> warnings;  // About the environment that the target was given.
};

struct Progress {
  int64_t elapsed_ns;
  uint64_t work;
  uint64_t calls;
  uint64_t file_bytes;
  bool capturing;
};

struct Hooks {
  std::function<void(const Progress&)> show_progress;
  std::function<void(std::string_view)> tell;
};

// Records until the job has ended. Returns false if the trace was left cut short because the
// launcher was killed. Throws an Error if the trace cannot be written; the target is unaffected.
bool Record(const Options& options, os::Listener listener, Job job, TraceOutput& output,
            const Hooks& hooks);

}  // namespace wg::record
