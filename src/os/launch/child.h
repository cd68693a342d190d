// Ways to start another process. Each throws an Error if it cannot.
#pragma once

#include <spawn.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace wg::os {

inline constexpr int kPassedDescriptor = 3;

// The arguments of one posix_spawn. The child has no signal blocked, and no descriptor above
// kPassedDescriptor.
struct Spawner {
  explicit Spawner(std::vector<std::string> command);
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner();

  // The child gets our descriptor `from` as `to`, or /dev/null if that is -1.
  Spawner& Pass(int from, int to);
  // Returns 0, or the errno of a failure.
  int Start(const char* program, char* const* environment, pid_t& child);

  std::vector<std::string> words;
  std::vector<char*> argv;
  std::vector<Descriptor> copies;
  posix_spawn_file_actions_t files{};
  posix_spawnattr_t attributes{};
};

// Starts a program that is no child of this process: wait does not find it, and neither SIGCHLD nor
// the terminal's signals concern it. It inherits standard error, and `passed` as kPassedDescriptor.
// Fork handlers do not run and memory is not copied, so the caller may be large.
void SpawnDetached(const std::vector<std::string>& command, const Descriptor& passed);

// What `ask` returns in a fork of this process, which must have no other threads. Empty if the
// fork died.
std::string AskFork(const std::function<std::string()>& ask);

struct ToolResult {
  int status;  // -1 if a signal killed it, as one does when its time is up.
  std::string output, errors;
};
ToolResult RunTool(const std::vector<std::string>& command, int64_t allowed_ns);

}  // namespace wg::os
