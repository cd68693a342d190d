#include "record/stored_command.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/masked_command.h"
#include "base/shell_words.h"
#include "os/process_info.h"

namespace wg::record {
namespace {

constexpr size_t kMaxCommandBytes = 64 << 10;
constexpr size_t kMaxTaskNameBytes = 15;

std::string CommandText(std::span<const std::string> words, const std::string& folder,
                        bool keep_arguments) {
  // Each word takes two bytes or more, so further ones are cut and need not be looked for on disk.
  words = words.first(std::min(words.size(), kMaxCommandBytes));
  const std::string line =
      keep_arguments ? QuoteForShell(words) : QuoteForShell(MaskArguments(words, folder));
  return line.size() <= kMaxCommandBytes ? line : line.substr(0, kMaxCommandBytes) + " ...[cut]";
}

}  // namespace

std::string StoredCommand(std::span<const std::string> words, bool keep_arguments) {
  return CommandText(words, ".", keep_arguments);
}

std::string StoredCommandOf(pid_t pid, bool keep_arguments) {
  return CommandText(os::CommandLineOf(pid), fmt::format("/proc/{}/cwd", pid), keep_arguments);
}

std::string StoredProcessName(pid_t pid, const std::string& name) {
  return MaskIfCommandLine(os::WithoutTitleArguments(pid, name), std::nullopt);
}

std::string StoredThreadName(std::string_view name, std::string_view process_name) {
  const bool is_cut_title =
      name.size() == kMaxTaskNameBytes && name.substr(0, name.find(' ')) == process_name;
  return is_cut_title ? std::string(process_name) : MaskIfCommandLine(name, std::nullopt);
}

}  // namespace wg::record
