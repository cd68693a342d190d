// A child that a server starts and watches. It writes to a pseudo-terminal, since Python and C hold
// back what they print to a pipe. It has a session of its own, so the keys of our terminal do not
// reach it, and its input is empty.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace wg::os {

class BackgroundJob {
 public:
  // The calling thread must outlive the child: see JoinStarter. Throws an Error.
  explicit BackgroundJob(const std::vector<std::string>& command);

  struct News {
    std::string output;   // Standard output and error together.
    std::string message;  // What it sent through JoinStarter's socket.
  };
  // All that has come, or else what comes within `timeout_ms`.
  News Read(int timeout_ms);
  // False once neither it nor any process that it started can write more.
  bool has_writers() const { return static_cast<bool>(terminal_); }

  // Once it has ended, its status as a shell would give it. Never waits.
  std::optional<int> Status();
  // Does nothing once it has ended.
  void Signal(int signal);
  pid_t pid() const { return pid_; }

 private:
  Descriptor terminal_, link_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

// For the child: the socket to its starter, which programs that it runs do not inherit. From now on
// it gets a SIGTERM if the starter dies.
Descriptor JoinStarter();

}  // namespace wg::os
