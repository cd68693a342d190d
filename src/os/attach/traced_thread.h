// One thread of another process under ptrace.
//
// The kernel lets go of a traced thread when the tracing thread ends. This class is written so that
// this is harmless at any moment: the thread gets no SIGTRAP, and loses no signal.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "os/cpu/call_frames.h"

namespace wg::os {

// The name to give a thread that traces. Another Warpglass knows by it that waiting will help.
inline constexpr const char* kTracerThreadName = "wg-attach";

// The traced thread has ended, though its process may live on.
struct ThreadEnded {};

// All methods may throw ThreadEnded or an AttachError.
class TracedThread {
 public:
  enum class Stop {
    kInterrupt,   // The one that Interrupt asks for, or the end of a kJobControl.
    kJobControl,  // The process was stopped, as by SIGSTOP.
    kSignal,      // It is about to get a signal, which Resume or Detach passes on.
    kSystemCall,  // It is entering or leaving one.
  };

  TracedThread(pid_t pid, pid_t thread) : pid_(pid), thread_(thread) {}
  TracedThread(const TracedThread&) = delete;
  TracedThread& operator=(const TracedThread&) = delete;
  // Detaches, which works only while the thread is stopped.
  ~TracedThread();

  // Begins to trace it, without stopping it. Returns an errno value, or 0.
  int Seize();
  void Interrupt();
  // Nothing if `deadline_ns` passes first.
  std::optional<Stop> WaitForStop(int64_t deadline_ns);
  void Resume();
  // Also stops at system calls. After kJobControl, it stays stopped with its process.
  void ResumeUntilSystemCall();

  cpu::GeneralRegisters Registers() const;
  void SetRegisters(const cpu::GeneralRegisters& registers);
  std::string VectorState() const;
  void SetVectorState(std::string state);
  uint64_t BlockedSignals() const;
  void SetBlockedSignals(uint64_t signals);

  pid_t id() const { return thread_; }

 private:
  void Request(int request, uintptr_t address, const void* data) const;

  pid_t pid_;
  pid_t thread_;
  bool seized_ = false;
  Stop stop_ = Stop::kInterrupt;
  uintptr_t signal_ = 0;  // The one to pass on.
};

}  // namespace wg::os
