#include "os/launch/worker.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "os/launch/detached.h"
#include "os/memory.h"
#include "os/sockets/tcp.h"

namespace wg::os {
namespace {

pid_t Spawn(std::vector<std::string>& arguments, std::array<int, 3> in_out_passed) {
  std::vector<char*> argv{const_cast<char*>("warpglass")};
  for (std::string& word : arguments) argv.push_back(word.data());
  argv.push_back(nullptr);

  // Only what finds its libraries: a server's environment may hold secrets.
  std::vector<char*> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    for (const char* name : {"LD_LIBRARY_PATH=", "WARPGLASS_DUCKDB="}) {
      if (std::string_view(*entry).starts_with(name)) variables.push_back(*entry);
    }
  }
  variables.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, in_out_passed[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, in_out_passed[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, in_out_passed[2], kPassedDescriptor);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, kPassedDescriptor + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, "/proc/self/exe", &files, &attributes, argv.data(), variables.data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw Error("cannot start a worker process: {}.", SystemMessage(error));
  return pid;
}

}  // namespace

WorkerResult RunWorker(std::vector<std::string> arguments, std::string_view input,
                       const File& passed, std::chrono::milliseconds allowed, size_t most_bytes) {
  const Deadline deadline = std::chrono::steady_clock::now() + allowed;
  File in = File::CreateTemporary("a worker's input");
  in.Write(input);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error("cannot make a pipe: {}.", SystemMessage(errno));
  }
  const Descriptor out(ends[0]);
  Descriptor workers_end(ends[1]);
  const pid_t pid = Spawn(arguments, {in.descriptor(), ends[1], passed.descriptor()});
  workers_end.Close();

  WorkerResult result;
  std::array<char, 64 << 10> piece;
  while (result.output.size() <= most_bytes) {
    result.timed_out = !WaitUntilReady(out.number(), Direction::kIn, deadline);
    const ssize_t size = result.timed_out ? 0 : read(out.number(), piece.data(), piece.size());
    if (size <= 0) break;
    result.output.append(piece.data(), size);
  }
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  return result;
}

File OpenPassedFile() {
  return File::OpenForReading(fmt::format("/proc/self/fd/{}", kPassedDescriptor));
}

void Confine(uint64_t more_memory_bytes, std::chrono::seconds life) {
  const auto lower = [](auto resource, rlim_t most) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_max);
    if (setrlimit(resource, &limit) != 0) {
      throw Error("cannot confine the worker: {}.", SystemMessage(errno));
    }
  };
  lower(RLIMIT_DATA, UsedMemory().data_bytes + more_memory_bytes);
  lower(RLIMIT_CORE, 0);
  lower(RLIMIT_FSIZE, 0);
  lower(RLIMIT_NOFILE, 0);
  alarm(static_cast<unsigned>(life.count()));
}

}  // namespace wg::os
