// For the commands that may run a program more than once.
#pragma once

#include <string>
#include <vector>

#include "record/options.h"

namespace wg::cli {

// A status above this says that a signal killed the command.
inline constexpr int kKilled = 128;

// Records one run, and returns the command's status. Throws a record::CommandError, and then
// leaves no trace.
int RecordRun(const record::Options& options, const std::vector<std::string>& command, bool quiet);

// Where one run's figures wait for the next. It goes, with all that it holds.
struct CarryFolder {
  CarryFolder();
  CarryFolder(const CarryFolder&) = delete;
  CarryFolder& operator=(const CarryFolder&) = delete;
  ~CarryFolder();

  std::string path;
};

}  // namespace wg::cli
