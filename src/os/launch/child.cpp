#include "os/launch/child.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "os/clock.h"
#include "os/file.h"
#include "os/launch/open_descriptors.h"

namespace wg::os {

constexpr int kFirstClosed = kPassedDescriptor + 1;

Spawner::Spawner(std::vector<std::string> command) : words(std::move(command)) {
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
}

Spawner::~Spawner() {
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
}

Spawner& Spawner::Pass(int from, int to) {
  // Before glibc 2.29, a descriptor that is passed as itself is still closed by exec.
  if (from == to) from = copies.emplace_back(fcntl(to, F_DUPFD_CLOEXEC, kFirstClosed)).number();
  from < 0 ? posix_spawn_file_actions_addopen(&files, to, "/dev/null", O_RDWR, 0)
           : posix_spawn_file_actions_adddup2(&files, from, to);
  return *this;
}

int Spawner::Start(const char* program, char* const* environment, pid_t& child) {
  ForEachDescriptorFrom(kFirstClosed,
                        [&](int number) { posix_spawn_file_actions_addclose(&files, number); });
  return posix_spawn(&child, program, &files, &attributes, argv.data(), environment);
}

// A clone with no exit signal is hidden from wait, but only until it calls exec. So it starts the
// program and leaves that an orphan.
void SpawnDetached(const std::vector<std::string>& command, const Descriptor& passed) {
  struct Shared {
    Spawner spawner;
    int error = 0;
  } shared{Spawner(command)};
  Spawner& spawner = shared.spawner;
  spawner.Pass(passed.number(), kPassedDescriptor).Pass(-1, STDIN_FILENO).Pass(-1, STDOUT_FILENO);
  // If the caller has closed its standard error, that number may be something else by now.
  if (passed.number() == STDERR_FILENO || fcntl(STDERR_FILENO, F_GETFD) != 0)
    spawner.Pass(-1, STDERR_FILENO);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&spawner.attributes, &all);
  posix_spawnattr_setflags(&spawner.attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const auto spawn_and_end = [](void* argument) {
    auto& [ready, error] = *static_cast<Shared*>(argument);
    // This table is a copy, to which the program's other threads cannot add.
    ForEachDescriptorFrom(kFirstClosed, [](int number) { fcntl(number, F_SETFD, FD_CLOEXEC); });
    error = posix_spawn(nullptr, ready.argv[0], &ready.files, &ready.attributes, ready.argv.data(),
                        environ);
    return 0;
  };
  std::vector<char> stack(256 << 10);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t between =
      clone(spawn_and_end, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &shared);
  const int error = between < 0 ? errno : shared.error;
  if (between > 0) waitpid(between, nullptr, __WCLONE);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) throw Error("cannot run {}: {}.", command[0], SystemMessage(error));
}

std::string AskFork(const std::function<std::string()>& ask) {
  const File answer = File::CreateTemporary("a child's answer");
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: {}.", SystemMessage(errno));
  if (child == 0) {
    const std::string text = ask();
    _exit(write(answer.descriptor(), text.data(), text.size()) < 0 ? 1 : 0);
  }
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return answer.FirstBytes(answer.Size());
}

ToolResult RunTool(const std::vector<std::string>& command, int64_t allowed_ns) {
  const File output = File::CreateTemporary(command[0] + "'s output");
  const File errors = File::CreateTemporary(command[0] + "'s messages");
  pid_t child = 0;
  const int failure = Spawner(command)
                          .Pass(-1, STDIN_FILENO)
                          .Pass(output.descriptor(), STDOUT_FILENO)
                          .Pass(errors.descriptor(), STDERR_FILENO)
                          .Start(command[0].c_str(), environ, child);
  if (failure != 0) throw Error("{} cannot be run: {}", command[0], SystemMessage(failure));

  int status = 0;
  const int64_t deadline_ns = NowNs() + allowed_ns;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (NowNs() > deadline_ns) kill(child, SIGKILL);
    SleepNs(2 * kMillisecondNs);
  }
  return {WIFSIGNALED(status) ? -1 : WEXITSTATUS(status), output.FirstBytes(output.Size()),
          errors.FirstBytes(errors.Size())};
}

}  // namespace wg::os
