// Runs a command beside a recorder. The recorder is a process of its own, outside the job's process
// group: a SIGKILL for the job leaves it to finish the trace, and its own death leaves the job and
// its exit status alone.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "os/clock.h"
#include "os/descriptor.h"

namespace wg::os {

// The command could not be started.
class CommandError : public Error {
 public:
  CommandError(const std::string& command, int error_number);
  // As a shell would give: 127 if it was not found, else 126.
  int status() const { return status_; }

 private:
  int status_;
};

// Throws a CommandError if there is no such program.
void CheckCommand(const std::string& program);

// What is to be recorded.
struct Job {
  ClockReading start;
  std::vector<std::string> command;
  pid_t target = 0;
  // The target's parent, which sends Messages and adopts its orphans. With none, the target itself
  // started us, and any byte from it means stop.
  pid_t launcher = 0;
  pid_t helper = 0;  // A child of the launcher that is no part of the job.
  Descriptor link;
};

// What the recorder hears from the launcher, two bytes at a time.
enum class Message : uint8_t {
  kTargetExited = 'x',  // The next byte is its exit code.
  kTargetKilled = 'k',  // The next byte is the signal.
  kTerminating = 'e',   // Someone has asked the job to end.
  kToggle = 't',
  kDump = 'd',
  kStop = 's',
};

// Never waits. It closes the link if the other end has gone.
std::optional<std::array<uint8_t, 2>> ReceiveMessage(Descriptor& link);

struct LaunchOptions {
  std::vector<std::string> command;
  std::vector<std::string> environment;  // Added to ours.
  bool use_tsc = false;
  int toggle_signal = 0;
  int dump_signal = 0;
  pid_t helper = 0;            // A child that we already have, and that nobody should wait for.
  bool keeps_signals = false;  // Those that were relayed stay blocked after the command has ended.
};

struct LaunchSteps {
  // Runs in the recorder's process, and returns its exit status.
  std::function<int(Job)> record;
  // Runs in ours once that has started, to let go of what is now the recorder's alone.
  std::function<void()> release;
  std::function<void(std::string_view)> tell;
  // Optional: hears of each signal that comes to this process, other than SIGCHLD.
  std::function<void(int)> signalled;
};

// Returns once both have ended, with the command's status as a shell would give it. Throws a
// CommandError. This process must have no other threads.
int Launch(const LaunchOptions& options, const LaunchSteps& steps);

// Replaces this process with the command, under the limits that it inherited. Throws a
// CommandError.
[[noreturn]] void BecomeCommand(const std::vector<std::string>& command);

// If SIGINT killed a command that was launched, ends this process by SIGINT too. A shell stops its
// script or loop after Ctrl-C only if the program that it waited for died of the signal.
void DieIfCommandWasInterrupted();

// Makes this process deaf to what is meant for the job.
void BecomeRecorder();

}  // namespace wg::os
