// A command line as a trace holds it: masked unless `keep_arguments`, quoted, and cut at 64 KiB.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/masked_command.h"
#include "os/process_info.h"

namespace wg::record {

// For a command that was started in our own working folder.
std::string StoredCommand(std::span<const std::string> words, bool keep_arguments);
// For a running process, whose relative files are those of its own working folder.
std::string StoredCommandOf(pid_t pid, bool keep_arguments);

// For the `arguments` column of the run.
inline std::string_view ArgumentsText(bool keep_arguments) {
  return keep_arguments ? "kept" : kMaskedArguments;
}

// The kernel's name for a process or thread may be the start of a command line. These two leave out
// the arguments in that.
std::string StoredProcessName(pid_t pid, const std::string& name);
std::string StoredThreadName(std::string_view name, std::string_view process_name);

}  // namespace wg::record
