#include "os/launch/worker.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "os/launch/child.h"
#include "os/memory.h"
#include "os/sockets/tcp.h"

namespace wg::os {
namespace {

pid_t Spawn(std::vector<std::string>& arguments, std::array<int, 3> in_out_passed) {
  // Only what finds its libraries: a server's environment may hold secrets.
  std::vector<char*> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    for (const char* name : {"LD_LIBRARY_PATH=", "WARPGLASS_DUCKDB="}) {
      if (std::string_view(*entry).starts_with(name)) variables.push_back(*entry);
    }
  }
  variables.push_back(nullptr);

  arguments.insert(arguments.begin(), "warpglass");
  pid_t pid = 0;
  const int error = Spawner(arguments)
                        .Pass(in_out_passed[0], STDIN_FILENO)
                        .Pass(in_out_passed[1], STDOUT_FILENO)
                        .Pass(in_out_passed[2], kPassedDescriptor)
                        .Pass(-1, STDERR_FILENO)
                        .Start("/proc/self/exe", variables.data(), pid);
  if (error != 0) throw Error("cannot start a worker process: {}.", SystemMessage(error));
  return pid;
}

class KilledAtExit {
 public:
  explicit KilledAtExit(pid_t pid) : pid_(pid) {}
  KilledAtExit(const KilledAtExit&) = delete;
  ~KilledAtExit() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_;
};

}  // namespace

bool RunWorker(std::vector<std::string> arguments, std::string_view input, const File& passed,
               std::chrono::milliseconds allowed,
               const std::function<void(std::string_view)>& take) {
  const Deadline deadline = std::chrono::steady_clock::now() + allowed;
  File in = File::CreateTemporary("a worker's input");
  in.Write(input);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error("cannot make a pipe: {}.", SystemMessage(errno));
  }
  const Descriptor out(ends[0]);
  Descriptor workers_end(ends[1]);
  const KilledAtExit worker(Spawn(arguments, {in.descriptor(), ends[1], passed.descriptor()}));
  workers_end.Close();

  std::array<char, 64 << 10> piece;
  while (std::chrono::steady_clock::now() < deadline &&
         WaitUntilReady(out.number(), Direction::kIn, deadline)) {
    const ssize_t size = read(out.number(), piece.data(), piece.size());
    if (size <= 0) return true;
    take({piece.data(), static_cast<size_t>(size)});
  }
  return false;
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
