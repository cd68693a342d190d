// Looks for a thread that can take a call, in this order:
//
// 1. A thread of the CUDA driver that is asleep. The program's own threads then never stop.
// 2. Any thread that is asleep in a system call which the kernel restarts; the main thread last.
// 3. A running thread, if it happens to be at a safe point.
// 4. A thread in a call such as epoll_wait. It sees EINTR if we die just after stopping it.
#pragma once

#include <optional>
#include <string>

#include "os/attach/borrowed_thread.h"
#include "os/attach/target_process.h"
#include "os/clock.h"

namespace wg::os {

class ThreadSearch {
 public:
  ThreadSearch(pid_t pid, std::string library) : pid_(pid), library_(std::move(library)) {}

  // Tries each thread at most once. Throws an AttachError if trying again is of no use.
  std::optional<StoppedThread> TryThreads(const TargetProcess& target);

  int64_t ElapsedNs() const { return NowNs() - start_ns_; }
  // Why the last round found none.
  const std::string& obstacle() const { return obstacle_; }

 private:
  std::optional<StoppedThread> TryToStop(const TargetProcess& target, pid_t thread);
  bool Seize(TracedThread& thread);
  bool IsTraced(pid_t thread);
  void NoteUnsafe(pid_t thread, std::string_view why);

  pid_t pid_;
  std::string library_;
  int64_t start_ns_ = NowNs();
  int refusals_ = 0;
  std::string obstacle_;
};

}  // namespace wg::os
