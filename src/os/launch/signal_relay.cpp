#include "os/launch/signal_relay.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "os/clock.h"
#include "os/launch/open_descriptors.h"

namespace wg::os {
namespace {

// How far apart the witness and we may get what was meant as one signal.
constexpr int64_t kTogetherNs = 100 * kMillisecondNs;

[[noreturn]] void Witness(const sigset_t& signals, pid_t parent, int reports) {
  // With a name of its own, `pkill warpglass` does not make it look as if the whole job was meant.
  prctl(PR_SET_NAME, "wg-witness");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(reports, 0);
  ForEachDescriptorFrom(1, close);
  while (getppid() == parent) {
    const auto signal = static_cast<char>(sigwaitinfo(&signals, nullptr));
    if (signal > 0 && write(0, &signal, 1) != 1) break;
  }
  _exit(0);
}

}  // namespace

SignalRelay::SignalRelay(const sigset_t& signals, pid_t target) : target_(target) {
  // Without a witness every signal is passed on.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return;
  reports_ = Descriptor(ends[0]);
  const Descriptor write_end(ends[1]);
  const pid_t parent = getpid();
  witness_ = fork();
  if (witness_ == 0) Witness(signals, parent, write_end.number());
}

SignalRelay::~SignalRelay() {
  target_ = 0;  // It has been reaped, and its id may be another's.
  Relay();      // Notices a witness that is gone, of which the same is true.
  if (witness_ <= 0 || !reports_) return;
  kill(witness_, SIGKILL);
  waitpid(witness_, nullptr, 0);
}

void SignalRelay::OnSignal(int signal) {
  if (received_ns_[signal] == 0) received_ns_[signal] = NowNs();
}

int SignalRelay::Relay() {
  const int64_t now_ns = NowNs();
  while (reports_) {
    uint8_t signal = 0;
    const ssize_t size = read(descriptor(), &signal, 1);
    if (size == 0) reports_.Close();  // Someone killed the witness.
    if (size != 1) break;
    witnessed_ns_[signal] = now_ns;
  }
  bool waiting = false;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (received_ns_[signal] == 0) continue;
    const bool witnessed = witnessed_ns_[signal] > received_ns_[signal] - kTogetherNs;
    if (now_ns - received_ns_[signal] < kTogetherNs) {
      waiting = true;
      continue;
    }
    received_ns_[signal] = 0;
    // A target that has left our group is not reached by what is sent to it.
    if (target_ > 0 && (!witnessed || getpgid(target_) != getpgrp())) kill(target_, signal);
  }
  return waiting ? 10 : -1;
}

}  // namespace wg::os
