#include "os/process_info.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>

#include "os/clock.h"
#include "os/file.h"
#include "os/limits.h"

namespace wg::os {
namespace {

constexpr uint64_t kExitingFlag = 0x4;  // The kernel's PF_EXITING.

std::optional<TaskStatus> ReadStatus(const std::string& folder) {
  const auto line = ReadSmallFile(folder + "/stat");
  if (!line) return std::nullopt;
  // The name may hold anything, brackets and spaces too.
  const size_t open = line->find('(');
  const size_t close = line->rfind(')');
  if (open == std::string::npos || close == std::string::npos || close + 3 > line->size()) {
    return std::nullopt;
  }
  std::array<int64_t, 21> field{};  // Numbered as in proc(5).
  char* rest = const_cast<char*>(line->c_str()) + close + 3;
  for (size_t i = 4; i < field.size(); ++i) field[i] = std::strtoll(rest, &rest, 10);
  return TaskStatus{.name = line->substr(open + 1, close - open - 1),
                    .state = (*line)[close + 2],
                    .parent = static_cast<pid_t>(field[4]),
                    .exiting = (field[9] & kExitingFlag) != 0,
                    .cpu_ns = (field[14] + field[15]) * (kSecondNs / sysconf(_SC_CLK_TCK)),
                    .threads = field[20],
                    .major_faults = field[12]};
}

std::vector<pid_t> NumbersIn(const std::string& folder) {
  std::vector<pid_t> numbers;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end; !gone && entry != end;
       entry.increment(gone)) {
    const long number = std::strtol(entry->path().filename().c_str(), nullptr, 10);
    if (number > 0) numbers.push_back(static_cast<pid_t>(number));
  }
  return numbers;
}

}  // namespace

std::optional<TaskStatus> StatusOfProcess(pid_t pid) {
  return ReadStatus(fmt::format("/proc/{}", pid));
}

std::optional<TaskStatus> StatusOfThread(pid_t pid, pid_t thread) {
  const std::string folder = fmt::format("/proc/{}/task/{}", pid, thread);
  auto status = ReadStatus(folder);
  if (!status) return std::nullopt;
  // Where the scheduler keeps it, this is exact; the other counts in steps of 10 ms.
  const int64_t exact_ns =
      std::strtoll(ReadSmallFile(folder + "/schedstat").value_or("").c_str(), nullptr, 10);
  if (exact_ns > 0) status->cpu_ns = exact_ns;
  return status;
}

std::vector<std::string> CommandLineOf(pid_t pid) {
  std::istringstream line(ReadSmallFile(fmt::format("/proc/{}/cmdline", pid)).value_or(""));
  std::vector<std::string> words;
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  return words;
}

std::string WithoutTitleArguments(pid_t pid, const std::string& task_name) {
  const size_t space = task_name.find(' ');
  if (space == std::string::npos) return task_name;
  const std::vector<std::string> words = CommandLineOf(pid);
  // A process that is ending has no command line to compare with.
  const bool may_be_title = words.empty() || words[0].starts_with(task_name);
  return may_be_title ? task_name.substr(0, space) : task_name;
}

std::vector<pid_t> ThreadsOf(pid_t pid) { return NumbersIn(fmt::format("/proc/{}/task", pid)); }

std::vector<pid_t> ChildrenOf(pid_t pid) {
  std::vector<pid_t> children;
  if (const auto listed = ReadSmallFile(fmt::format("/proc/{0}/task/{0}/children", pid))) {
    std::istringstream words(*listed);
    for (pid_t child = 0; words >> child;) children.push_back(child);
    return children;
  }
  for (const pid_t other : NumbersIn("/proc")) {
    const auto status = StatusOfProcess(other);
    if (status && status->parent == pid) children.push_back(other);
  }
  return children;
}

std::vector<pid_t> DescendantsOf(pid_t pid) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t other : NumbersIn("/proc")) {
    if (const auto status = StatusOfProcess(other)) children.emplace(status->parent, other);
  }
  std::vector<pid_t> found{pid};
  for (size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) found.push_back(child.mapped());
  }
  return {found.begin() + 1, found.end()};
}

std::string PidNamespaceOf(pid_t pid) {
  std::error_code unreadable;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/ns/pid", pid), unreadable);
}

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string ExecutablePath() { return std::filesystem::read_symlink("/proc/self/exe"); }

constexpr int kPidfdOpenCall = 434;  // glibc 2.28's headers lack it.

ProcessWatch::ProcessWatch(pid_t pid)
    : pid_(pid), handle_(static_cast<int>(syscall(kPidfdOpenCall, pid, 0))) {
  // Descriptors are given out from the lowest up, so this leaves the last few for other uses.
  constexpr uint64_t kSpare = 64;
  if (handle_ && handle_.number() + kSpare > SoftLimit(RLIMIT_NOFILE)) handle_.Close();
}

bool ProcessWatch::Ended() const {
  if (handle_) {
    pollfd ended{.fd = handle_.number(), .events = POLLIN};
    return poll(&ended, 1, 0) == 1;
  }
  const auto status = StatusOfProcess(pid_);
  return !status || (status->state == 'Z' && status->threads <= 1);
}

bool ProcessWatch::Kill() const { return kill(pid_, SIGKILL) == 0; }

bool ProcessWatch::Doomed() const {
  const auto status = StatusOfProcess(pid_);
  return !status || status->exiting || Ended();
}

}  // namespace wg::os
