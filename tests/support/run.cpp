#include "support/run.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "support/paths.h"

namespace wg::test {
namespace {

std::string Content(const os::File& file) {
  std::string content(file.Size(), '\0');
  content.resize(file.ReadAt(0, content));
  return content;
}

template <class Condition>
bool Await(Condition done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace

Child::Child(const Command& command, const RunOptions& options) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  for (const os::File* file : {&out_, &err_}) fcntl(file->descriptor(), F_SETFL, O_APPEND);
  pid_ = fork();
  if (pid_ < 0) throw Error("fork: {}", SystemMessage(errno));
  setpgid(pid_, 0);
  if (pid_ != 0) return;
  // A test runner in the background has these ignored, which its children would inherit.
  for (const int signal : {SIGINT, SIGQUIT, SIGHUP, SIGPIPE}) std::signal(signal, SIG_DFL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(out_.descriptor(), STDOUT_FILENO);
  dup2(err_.descriptor(), STDERR_FILENO);
  for (const std::string& entry : options.environment) putenv(const_cast<char*>(entry.c_str()));
  if (options.folder.empty() || chdir(options.folder.c_str()) == 0) execvp(argv[0], argv.data());
  _exit(127);
}

Child::~Child() {
  kill(-pid_, SIGKILL);
  if (!reaped_) waitpid(pid_, nullptr, 0);
}

Outcome Child::Wait() {
  int status = 0;
  reaped_ = Await([&] { return waitpid(pid_, &status, WNOHANG) == pid_; });
  if (!reaped_) throw Error("the program hangs; it wrote:\n{}{}", Content(out_), Content(err_));
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), Content(out_),
          Content(err_)};
}

std::string Child::WaitForOutput(const std::string& text) {
  if (!Await([&] { return Content(out_).find(text) != std::string::npos; })) {
    throw Error("the program never wrote '{}'; it wrote:\n{}{}", text, Content(out_),
                Content(err_));
  }
  return Content(out_);
}

Outcome RunProgram(const Command& command, const RunOptions& options) {
  return Child(command, options).Wait();
}

Outcome Warpglass(const Command& arguments, const RunOptions& options) {
  return RunProgram(Command{BuildPath("bin/warpglass")} + arguments, options);
}

Command operator+(Command left, const Command& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

}  // namespace wg::test
