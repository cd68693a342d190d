#pragma once

#include <csignal>

namespace wg::os {

// Holds back SIGINT, SIGTERM and SIGHUP for a server. Make it before starting any thread.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals_, signal);
    struct sigaction hangup{};
    sigaction(SIGHUP, nullptr, &hangup);
    if (hangup.sa_handler != SIG_IGN) sigaddset(&signals_, SIGHUP);  // Unless under nohup.
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  // Returns the first of them. A second one then ends the process at once.
  int Wait() const {
    int signal = 0;
    sigwait(&signals_, &signal);
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    return signal;
  }

  // Likewise, but it never waits.
  bool HasCome() const {
    const timespec no_time{};
    const bool has_come = sigtimedwait(&signals_, nullptr, &no_time) > 0;
    if (has_come) pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    return has_come;
  }

 private:
  sigset_t signals_{};
};

}  // namespace wg::os
