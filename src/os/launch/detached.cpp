#include "os/launch/detached.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "base/error.h"

namespace wg::os {
namespace {

struct Launch {
  Launch(const std::vector<std::string>& command, const Descriptor& passed) {
    for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
    argv.push_back(nullptr);

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, passed.number(), kPassedDescriptor);
    posix_spawn_file_actions_addclosefrom_np(&files, kPassedDescriptor + 1);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    // If the caller has closed its standard error, that number may be something else by now.
    if (passed.number() == STDERR_FILENO || fcntl(STDERR_FILENO, F_GETFD) != 0) {
      posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    }

    sigset_t signals;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
  }
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  }

  std::vector<char*> argv;
  posix_spawn_file_actions_t files{};
  posix_spawnattr_t attributes{};
  int error = 0;
};

int SpawnAndEnd(void* argument) {
  Launch& launch = *static_cast<Launch*>(argument);
  launch.error = posix_spawn(nullptr, launch.argv[0], &launch.files, &launch.attributes,
                             launch.argv.data(), environ);
  return 0;
}

}  // namespace

// A clone with no exit signal is hidden from wait, but only until it calls exec. So it starts the
// program and leaves that an orphan.
void SpawnDetached(const std::vector<std::string>& command, const Descriptor& passed) {
  Launch launch(command, passed);
  std::vector<char> stack(256 << 10);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t between =
      clone(SpawnAndEnd, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &launch);
  const int error = between < 0 ? errno : launch.error;
  if (between > 0) waitpid(between, nullptr, __WCLONE);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) throw Error("cannot run {}: {}.", command[0], SystemMessage(error));
}

}  // namespace wg::os
