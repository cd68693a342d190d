// How `warpglass trace --launched` tells the dashboard that its command runs. One that ends without
// saying so has printed why, so the dashboard repeats none of its checks.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "os/launch/background_job.h"
#include "os/process_info.h"
#include "os/sockets/local_socket.h"

namespace wg::launch {

struct Recording {
  pid_t recorder = 0;
  std::string path;  // Absolute.
};

// The message is the recorder's id, a space, the path and a NUL.
class RunLink {
 public:
  // In the recorder's process.
  void Announce(const std::string& path) const {
    os::SendIfOpen(socket_, std::to_string(os::ProcessId()) + ' ' +
                                std::filesystem::absolute(path).string() + '\0');
  }

  // Nothing until all of it has come.
  static std::optional<Recording> Parse(const std::string& message) {
    if (!message.ends_with('\0')) return std::nullopt;
    return Recording{std::stoi(message), message.c_str() + message.find(' ') + 1};
  }

 private:
  os::Descriptor socket_ = os::JoinStarter();
};

}  // namespace wg::launch
