#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <cstdint>

#include "os/descriptor.h"

namespace wg::os {

// Sees to it that the target gets each signal once.
//
// A signal that was sent to us alone has to be passed on. One that was sent to the whole job, by a
// terminal, `timeout` or Slurm, has reached the target already. Nothing in a signal says which it
// is, so a witness, an idle child in the same process group, reports the signals that it gets too.
class SignalRelay {
 public:
  // The signals must be blocked. Starts the witness.
  SignalRelay(const sigset_t& signals, pid_t target);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  void OnSignal(int signal);
  // Passes on what is due. Returns the milliseconds until it has to be called again, or -1.
  int Relay();
  // Readable when Relay has something to learn.
  int descriptor() const { return reports_.number(); }

 private:
  pid_t target_;
  pid_t witness_ = 0;
  Descriptor reports_;
  std::array<int64_t, NSIG> received_ns_{};  // 0 if none is waiting.
  std::array<int64_t, NSIG> witnessed_ns_{};
};

}  // namespace wg::os
