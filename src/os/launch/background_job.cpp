#include "os/launch/background_job.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/error.h"
#include "os/launch/child.h"
#include "os/sockets/local_socket.h"

namespace wg::os {
namespace {

// Our end, which never blocks, and the child's.
std::array<Descriptor, 2> OpenPseudoTerminal() {
  Descriptor ours(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK));
  std::array<char, 64> name{};
  const bool named = ours && unlockpt(ours.number()) == 0 &&
                     ptsname_r(ours.number(), name.data(), name.size()) == 0;
  Descriptor theirs(named ? open(name.data(), O_WRONLY | O_NOCTTY | O_CLOEXEC) : -1);
  if (!theirs) throw Error("cannot open a terminal for the output: {}.", SystemMessage(errno));
  const winsize size{.ws_row = 40, .ws_col = 100};
  ioctl(theirs.number(), TIOCSWINSZ, &size);
  return {std::move(ours), std::move(theirs)};
}

// Closes `from` at its end. It stops at more than a terminal holds, so a writer cannot keep us
// here.
std::string ReadAvailable(Descriptor& from) {
  std::string all;
  std::array<char, 4096> piece;
  while (from && all.size() < (256 << 10)) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(from.number(), piece.data(), piece.size()));
    if (size < 0 && errno == EAGAIN) break;
    size > 0 ? void(all.append(piece.data(), size)) : from.Close();
  }
  return all;
}

}  // namespace

BackgroundJob::BackgroundJob(const std::vector<std::string>& command) {
  auto [terminal, childs_terminal] = OpenPseudoTerminal();
  auto [link, childs_link] = SocketPair();
  fcntl(link.number(), F_SETFL, O_NONBLOCK);
  terminal_ = std::move(terminal);
  link_ = std::move(link);

  std::string dumb = "TERM=dumb";  // Nobody interprets colours or moves a cursor.
  std::vector<char*> variables{dumb.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("TERM=")) variables.push_back(*entry);
  }
  variables.push_back(nullptr);

  std::signal(SIGCHLD, SIG_DFL);  // Ignored, it would hide the status.
  Spawner spawner(command);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&spawner.attributes, &all);
  posix_spawnattr_setflags(&spawner.attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = spawner.Pass(-1, STDIN_FILENO)
                        .Pass(childs_terminal.number(), STDOUT_FILENO)
                        .Pass(childs_terminal.number(), STDERR_FILENO)
                        .Pass(childs_link.number(), kPassedDescriptor)
                        .Start(command[0].c_str(), variables.data(), pid_);
  if (error != 0) throw Error("cannot run {}: {}.", command[0], SystemMessage(error));
}

BackgroundJob::News BackgroundJob::Read(int timeout_ms) {
  WaitForInput(terminal_.number(), link_.number(), timeout_ms);
  return {ReadAvailable(terminal_), ReadAvailable(link_)};
}

std::optional<int> BackgroundJob::Status() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_)
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return status_;
}

void BackgroundJob::Signal(int signal) {
  if (!Status()) kill(pid_, signal);
}

Descriptor JoinStarter() {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  fcntl(kPassedDescriptor, F_SETFD, FD_CLOEXEC);
  return Descriptor(kPassedDescriptor);
}

}  // namespace wg::os
