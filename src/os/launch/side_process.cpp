#include "os/launch/side_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>

#include "os/clock.h"
#include "os/launch/open_descriptors.h"

namespace wg::os {
namespace {

// False after `wait_ns`, or as soon as `interruption` can be read.
bool AwaitInput(const Descriptor& link, int64_t wait_ns, const Descriptor& interruption = {}) {
  std::array<pollfd, 2> inputs{{{link.number(), POLLIN}, {interruption.number(), POLLIN}}};
  const timespec wait = ToTimespec(wait_ns);
  TEMP_FAILURE_RETRY(ppoll(inputs.data(), inputs.size(), &wait, nullptr));
  return inputs[0].revents != 0;
}

// The process must hold nothing of the job's: a reader of its output would wait for us.
void StandAside(const char* name, int link, int kept) {
  setpgid(0, 0);
  prctl(PR_SET_NAME, name);
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGTTOU}) std::signal(signal, SIG_IGN);
  std::signal(SIGALRM, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const int null = open("/dev/null", O_RDWR);
  dup2(null, STDIN_FILENO);
  dup2(null, STDOUT_FILENO);
  ForEachDescriptorFrom(STDERR_FILENO + 1, [&](int number) {
    if (number != link && number != kept) close(number);
  });
}

}  // namespace

bool MessageLink::Await(int64_t wait_ns) const { return AwaitInput(socket_, wait_ns); }

bool MessageLink::AwaitUnlessStopped(int64_t wait_ns) const {
  sigset_t stopping;
  sigemptyset(&stopping);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&stopping, signal);
  return AwaitInput(socket_, wait_ns, Descriptor(signalfd(-1, &stopping, SFD_CLOEXEC)));
}

void MessageLink::Send(std::string_view message) const {
  send(socket_.number(), message.data(), message.size(), MSG_NOSIGNAL);
}

std::string MessageLink::Receive() const {
  std::string message(PATH_MAX, '\0');
  ssize_t size = recv(socket_.number(), message.data(), message.size(), 0);
  // If the other ended without reading our message, that error comes before its own last message.
  if (size < 0) size = recv(socket_.number(), message.data(), message.size(), 0);
  return message.substr(0, std::max<ssize_t>(size, 0));
}

void SideProcess::Kill() const {
  // One that has closed its end may have been reaped, and its id given to another.
  if (pid != 0 && !link.Await(0)) kill(pid, SIGKILL);
}

SideProcess StartSideProcess(const char* name, const File& kept,
                             const std::function<void(const MessageLink&)>& body) {
  std::array<int, 2> ends{-1, -1};
  const bool paired = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0;
  MessageLink to_child{Descriptor(ends[0])};
  const MessageLink to_parent{Descriptor(ends[1])};
  const pid_t child = paired ? fork() : -1;
  if (child < 0) throw Error("cannot start {}: {}.", name, SystemMessage(errno));
  if (child > 0) return {child, std::move(to_child)};

  StandAside(name, ends[1], kept.descriptor());
  body(to_parent);
  _exit(0);
}

void LetGoOfStandardError() { dup2(STDOUT_FILENO, STDERR_FILENO); }
void DieAfter(unsigned seconds) { alarm(seconds); }

}  // namespace wg::os
