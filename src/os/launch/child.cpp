#include "os/launch/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "os/clock.h"
#include "os/file.h"

namespace wg::os {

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

ToolResult RunTool(std::vector<std::string> command, int64_t allowed_ns) {
  const File output = File::CreateTemporary(command[0] + "'s output");
  const File errors = File::CreateTemporary(command[0] + "'s messages");
  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int failure = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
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
