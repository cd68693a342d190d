#pragma once

#include <fcntl.h>

#include <cerrno>
#include <string>
#include <string_view>

#include "base/error.h"
#include "os/descriptor.h"

namespace wg::os {

// A file to which any thread may add lines.
class Log {
 public:
  static Log OnStandardError() { return Log(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)); }
  static Log Open(const std::string& path) {
    Log log(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
    if (!log.file_) throw Error("cannot open the log {}: {}.", path, SystemMessage(errno));
    return log;
  }

  // In one write, so that lines do not mix. A failure is ignored.
  void Append(std::string_view line) const {
    [[maybe_unused]] const ssize_t written = write(file_.number(), line.data(), line.size());
  }

 private:
  explicit Log(int number) : file_(number) {}

  Descriptor file_;
};

}  // namespace wg::os
