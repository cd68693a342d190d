// A fork of this process that works beside the profiled job, and exchanges a few short messages
// with its parent.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "os/file.h"

namespace wg::os {

// Either process's end of the connection between them.
class MessageLink {
 public:
  explicit MessageLink(Descriptor socket = {}) : socket_(std::move(socket)) {}

  // Whether a message has come within `wait_ns`, or the other end has closed.
  bool Await(int64_t wait_ns) const;
  // The same, but a blocked SIGHUP, SIGINT or SIGTERM ends the wait.
  bool AwaitUnlessStopped(int64_t wait_ns) const;
  void Send(std::string_view message) const;
  // Empty if the other end has closed.
  std::string Receive() const;

 private:
  Descriptor socket_;
};

struct SideProcess {
  // Does nothing if it has ended.
  void Kill() const;

  pid_t pid = 0;
  MessageLink link;
};

// Runs `body`, which must not throw, at a low priority and out of reach of the job's signals. Of
// this process's files it holds only `kept` and standard error. This process must have no other
// threads. Throws an Error.
SideProcess StartSideProcess(const char* name, const File& kept,
                             const std::function<void(const MessageLink& parent)>& body);

// These are for the side process.
void LetGoOfStandardError();
void DieAfter(unsigned seconds);

}  // namespace wg::os
