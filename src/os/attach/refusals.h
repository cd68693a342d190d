// The reasons not to attach to a process, each with its message. Nothing here touches the process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "os/attach/remote_call.h"

namespace wg::os {

// What /proc/ID/status says of a process or thread.
class StatusFields {
 public:
  explicit StatusFields(pid_t id);

  // Empty if there is no such line, or no such process.
  std::string_view Text(std::string_view name) const;
  // The first number of the line, or 0.
  uint64_t Number(std::string_view name, int base = 10) const;
  bool Ended() const;

 private:
  std::string text_;
};

AttachError ProcessGone(pid_t pid);
// "cannot attach to process PID: CAUSE."
AttachError CannotAttach(pid_t pid, std::string_view cause);
AttachError ProcessStopped(pid_t pid);
// Looks for the reason why the kernel gave `error_number`.
AttachError PtraceForbidden(pid_t pid, int error_number);

// A thread whose folder in /proc describes the process: the main thread, unless that has ended.
// Throws if there is none.
pid_t LiveThreadOf(pid_t pid);
inline void CheckRunning(pid_t pid) { LiveThreadOf(pid); }

// Throws if the process is stopped, is of a kind that cannot take a call, or would not find the
// same file at the path `library`.
void CheckAttachable(pid_t pid, const std::string& library);

}  // namespace wg::os
