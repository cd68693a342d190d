#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "os/descriptor.h"
#include "support/traced.h"

namespace wg::test {

// A program that prints "ready", and then runs until its standard input ends.
class RunningJob {
 public:
  explicit RunningJob(const Command& command, const RunOptions& options = {})
      : child_(Command{"sh", "-c", R"(exec "$@" < "$0")", MakePipe()} + command, options) {
    child_.WaitForOutput("ready");
  }

  // Runs `warpglass trace --pid` on it.
  Command TraceCommand(const std::string& name, const Command& options) const {
    return Command{BuildPath("bin/warpglass"), "trace", "--force", "-o", folder / name, "--pid",
                   std::to_string(pid())} +
           options;
  }
  Outcome End() {
    input_.Close();
    return child_.Wait();
  }
  pid_t pid() const { return child_.pid(); }

  const TempDir folder;

 private:
  std::string MakePipe() {
    const std::string path = folder / "input";
    mkfifo(path.c_str(), 0600);
    input_ = os::Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
    return path;
  }

  os::Descriptor input_;
  Child child_;
};

}  // namespace wg::test
