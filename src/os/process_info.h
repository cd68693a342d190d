// What /proc says of other processes.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace wg::os {

struct TaskStatus {
  std::string name;
  char state = 0;
  pid_t parent = 0;
  bool exiting = false;
  int64_t cpu_ns = 0;
  int64_t threads = 0;
  int64_t major_faults = 0;
};

// Nothing if it is gone.
std::optional<TaskStatus> StatusOfProcess(pid_t pid);
std::optional<TaskStatus> StatusOfThread(pid_t pid, pid_t thread);

std::vector<std::string> CommandLineOf(pid_t pid);
// A program that sets its title, as with setproctitle, also gets the title's first 15 bytes as the
// name of its process and threads. This cuts such a name after the program, and leaves any other.
std::string WithoutTitleArguments(pid_t pid, const std::string& task_name);
std::vector<pid_t> ThreadsOf(pid_t pid);
std::vector<pid_t> ChildrenOf(pid_t pid);
// The children of all its threads, their children, and so on.
std::vector<pid_t> DescendantsOf(pid_t pid);
// Two processes with the same one know processes by the same ids. Empty if it may not be read.
std::string PidNamespaceOf(pid_t pid);

inline pid_t ProcessId() { return getpid(); }
// Of this process, if `pid` is 0.
inline pid_t ProcessGroupOf(pid_t pid) { return getpgid(pid); }

std::string HostName();
// The running executable, with links resolved.
std::string ExecutablePath();

// Tells when a process has ended, whether or not it is our child.
class ProcessWatch {
 public:
  explicit ProcessWatch(pid_t pid);

  bool Ended() const;
  // It has ended or is about to: releasing a large process can take seconds.
  bool Doomed() const;
  bool Kill() const;
  pid_t pid() const { return pid_; }

 private:
  pid_t pid_;
  // Empty on a kernel without pidfds, or if descriptors are scarce. Then /proc has to do.
  Descriptor handle_;
};

}  // namespace wg::os
