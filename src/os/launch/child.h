// Children that give one answer and end. Both throw an Error if none can be started.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace wg::os {

// What `ask` returns in a fork of this process, which must have no other threads. Empty if the
// fork died.
std::string AskFork(const std::function<std::string()>& ask);

struct ToolResult {
  int status;  // -1 if a signal killed it, as one does when its time is up.
  std::string output, errors;
};
ToolResult RunTool(std::vector<std::string> command, int64_t allowed_ns);

}  // namespace wg::os
