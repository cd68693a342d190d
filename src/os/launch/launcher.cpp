#include "os/launch/launcher.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>

#include "os/launch/signal_relay.h"
#include "os/limits.h"
#include "os/sockets/local_socket.h"

namespace wg::os {
namespace {

constexpr std::array kRelayedSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

bool command_was_interrupted = false;

// Returns only for a failure, with its errno.
int Execute(const std::vector<std::string>& command) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  RestoreInheritedLimits();
  execvp(argv[0], argv.data());
  return errno;
}

class Launcher {
 public:
  Launcher(const LaunchOptions& options, const LaunchSteps& steps)
      : options_(options), steps_(steps) {
    sigemptyset(&relayed_);
    for (const int signal : kRelayedSignals) sigaddset(&relayed_, signal);
    sigset_t watched = relayed_;
    sigaddset(&watched, SIGCHLD);
    sigprocmask(SIG_BLOCK, &watched, &inherited_mask_);
    signals_ = Descriptor(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!signals_) throw Error("cannot watch for signals: {}.", SystemMessage(errno));
    inherited_child_handler_ = std::signal(SIGCHLD, SIG_DFL);  // Ignored, it would hide statuses.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  int Run() {
    const ClockReading start = ReadClocks(options_.use_tsc);
    auto [ours, recorders] = SocketPair();
    link_ = std::move(ours);
    StartTarget();
    StartRecorder({.start = start,
                   .command = options_.command,
                   .target = target_,
                   .launcher = getpid(),
                   .helper = options_.helper,
                   .link = std::move(recorders)});
    steps_.release();
    relay_.emplace(relayed_, target_);
    while (!status_ || recorder_ > 0) {
      const int timeout_ms = relay_ ? relay_->Relay() : -1;
      WaitForInput(signals_.number(), relay_ ? relay_->descriptor() : -1, timeout_ms);
      for (signalfd_siginfo info{}; read(signals_.number(), &info, sizeof(info)) > 0;) {
        OnSignal(static_cast<int>(info.ssi_signo));
      }
      Reap();
    }
    if (!options_.keeps_signals) sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    return *status_;
  }

 private:
  void StartTarget() {
    auto [failure_in, failure_out] = SocketPair();
    target_ = fork();
    if (target_ < 0) throw CommandError(options_.command[0], errno);
    if (target_ == 0) {
      for (const std::string& entry : options_.environment)
        putenv(const_cast<char*>(entry.c_str()));
      std::signal(SIGCHLD, inherited_child_handler_);
      sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
      const int error_number = Execute(options_.command);
      send(failure_out.number(), &error_number, sizeof(error_number), MSG_NOSIGNAL);
      _exit(127);
    }
    failure_out.Close();
    if (int error_number = 0; read(failure_in.number(), &error_number, sizeof(error_number)) > 0) {
      waitpid(target_, nullptr, 0);
      throw CommandError(options_.command[0], error_number);
    }
  }

  void StartRecorder(Job job) {
    recorder_ = fork();
    if (recorder_ < 0)
      steps_.tell("cannot start the recorder: " + SystemMessage(errno) +
                  ". The command runs unrecorded.");
    if (recorder_ > 0) setpgid(recorder_, recorder_);
    if (recorder_ != 0) return;
    link_.Close();
    signals_.Close();
    BecomeRecorder();
    // No destructors: NVML's thread may still be inside the driver.
    _exit(steps_.record(std::move(job)));
  }

  void OnSignal(int signal) {
    if (signal == SIGCHLD) return;
    if (steps_.signalled) steps_.signalled(signal);
    if (signal == options_.toggle_signal) return Send(Message::kToggle);
    if (signal == options_.dump_signal) return Send(Message::kDump);
    if (relay_) {
      if (signal == SIGTERM) Send(Message::kTerminating);
      return relay_->OnSignal(signal);
    }
    if (signal == SIGUSR1 || signal == SIGUSR2) return;
    // Asked twice, we stop waiting for a recorder that may be stuck on its disk.
    if (std::exchange(stop_asked_, true)) recorder_ = 0;
    Send(Message::kStop);
  }

  void Reap() {
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      const bool killed = WIFSIGNALED(status);
      if (child == target_ && !status_) {
        status_ = killed ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        command_was_interrupted |= killed && WTERMSIG(status) == SIGINT;
        relay_.reset();
        Send(killed ? Message::kTargetKilled : Message::kTargetExited,
             killed ? WTERMSIG(status) : WEXITSTATUS(status));
      } else if (child == recorder_) {
        recorder_ = 0;
        if (killed) {
          steps_.tell(
              fmt::format("the recorder was killed by signal {}, so the trace is cut short.\n"
                          "  The command is not affected.",
                          WTERMSIG(status)));
        }
      }
    }
  }

  void Send(Message message, int value = 0) {
    const std::array bytes{static_cast<uint8_t>(message), static_cast<uint8_t>(value)};
    send(link_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  const LaunchOptions& options_;
  const LaunchSteps& steps_;
  sigset_t relayed_{};
  sigset_t inherited_mask_{};
  void (*inherited_child_handler_)(int) = nullptr;
  Descriptor signals_;
  Descriptor link_;
  pid_t target_ = 0;
  pid_t recorder_ = 0;
  std::optional<SignalRelay> relay_;  // While the target lives.
  std::optional<int> status_;
  bool stop_asked_ = false;
};

}  // namespace

CommandError::CommandError(const std::string& command, int error_number)
    : Error("cannot run {}: {}.", command,
            error_number == ENOENT ? "no such command" : SystemMessage(error_number)),
      status_(error_number == ENOENT ? 127 : 126) {}

void CheckCommand(const std::string& program) {
  std::error_code unreadable;
  if (program.find('/') != std::string::npos) {
    if (access(program.c_str(), X_OK) != 0) throw CommandError(program, errno);
    return;
  }
  const char* path = std::getenv("PATH");
  std::istringstream folders(std::string(path != nullptr ? path : "/bin:/usr/bin") + ":");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (std::filesystem::is_regular_file(std::filesystem::path(folder) / program, unreadable))
      return;
  }
  throw CommandError(program, ENOENT);
}

std::optional<std::array<uint8_t, 2>> ReceiveMessage(Descriptor& link) {
  std::array<uint8_t, 2> bytes{};
  const ssize_t size = recv(link.number(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (size > 0) return bytes;
  if (size == 0 || (errno != EAGAIN && errno != EINTR)) link.Close();
  return std::nullopt;
}

int Launch(const LaunchOptions& options, const LaunchSteps& steps) {
  return Launcher(options, steps).Run();
}

void BecomeCommand(const std::vector<std::string>& command) {
  throw CommandError(command[0], Execute(command));
}

void DieIfCommandWasInterrupted() {
  if (!command_was_interrupted) return;
  std::fflush(nullptr);
  std::signal(SIGINT, SIG_DFL);
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
  std::raise(SIGINT);
}

void BecomeRecorder() {
  setpgid(0, 0);
  prctl(PR_SET_NAME, "wg-recorder");
  for (const int signal : kRelayedSignals) std::signal(signal, SIG_IGN);
  // A closed pipe is then an error to report, and the terminal stays writable.
  for (const int signal : {SIGPIPE, SIGTTOU}) std::signal(signal, SIG_IGN);
  RaiseOwnLimits();
}

}  // namespace wg::os
