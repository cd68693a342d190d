// Makes a running process load a library and call a function in it, through ptrace.
//
// A debugger does this with a breakpoint and restores the registers afterwards, so the process
// crashes if the debugger dies in between. Here the call is made to look like a signal handler: the
// thread's state is saved on its own stack, and the thread restores it by itself. No code is
// patched and nothing has to be undone, so the caller may be killed at any instant.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace wg::os {

class AttachError : public Error {
 public:
  enum class Reason {
    kGone,       // The process has ended, or never was.
    kForbidden,  // The system does not let this process use ptrace on it.
    kOther,
  };

  template <class... Args>
  AttachError(Reason why, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), reason(why) {}

  Reason reason;
};

// Has the process load `library` (an absolute path) unless it has, and call its
// `void function(const char* argument)` on one of its threads. Returns once that call has returned.
// Throws an AttachError.
void CallInProcess(pid_t pid, const std::string& library, const char* function,
                   std::string_view argument);

}  // namespace wg::os
