#include "symbols/cubin/nvdisasm.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <sstream>

#include "base/error.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/variable.h"

namespace wg::symbols {
namespace {

constexpr int64_t kLongestRunNs = 120 * os::kSecondNs;
constexpr size_t kLongestComplaint = 300;

std::string Content(const os::File& file) {
  std::string content(file.Size(), '\0');
  file.ReadAt(0, content);
  return content;
}

}  // namespace

std::optional<std::string> FindNvdisasm() {
  if (const std::string chosen = os::Variable("WARPGLASS_NVDISASM"); !chosen.empty()) {
    return access(chosen.c_str(), X_OK) == 0 ? std::optional(chosen) : std::nullopt;
  }
  std::string places = os::Variable("PATH");
  for (const char* root : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (!os::Variable(root).empty()) places += fmt::format(":{}/bin", os::Variable(root));
  }
  std::istringstream folders(places + ":/usr/local/cuda/bin:/opt/cuda/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = folder + "/nvdisasm";
    if (!folder.empty() && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

std::string RunNvdisasm(const std::string& program, const std::string& cubin_path,
                        std::span<const size_t> symbols) {
  const os::File output = os::File::CreateTemporary("nvdisasm's output");
  const os::File errors = os::File::CreateTemporary("nvdisasm's messages");
  const std::string chosen = fmt::format("{}", fmt::join(symbols, ","));
  const std::array<const char*, 7> words{program.c_str(),    "-c",   "-ndf", "-fun", chosen.c_str(),
                                         cubin_path.c_str(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int failure = posix_spawn(&child, words[0], &actions, nullptr,
                                  const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error("{} cannot be run: {}", program, SystemMessage(failure));

  int status = 0;
  const int64_t deadline_ns = os::NowNs() + kLongestRunNs;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (os::NowNs() > deadline_ns) kill(child, SIGKILL);
    os::SleepNs(2 * os::kMillisecondNs);
  }
  if (WIFSIGNALED(status)) throw Error("{} crashed or took too long", program);
  if (status != 0) {
    const std::string said = Content(errors);
    throw Error("{} said \"{}\"", program,
                said.substr(0, std::min(said.find('\n'), kLongestComplaint)));
  }
  return Content(output);
}

}  // namespace wg::symbols
