#include "record/launch/output_name.h"

#include <array>
#include <cctype>
#include <ctime>
#include <filesystem>

#include "base/error.h"
#include "base/rank.h"
#include "base/text.h"
#include "os/process_info.h"

namespace wg::record {
namespace {

// Safe in a file name and, unquoted, in a shell.
std::string Plain(std::string_view text) {
  constexpr size_t kMostBytes = 64;
  std::string plain(text.substr(0, kMostBytes));
  for (char& c : plain) {
    const bool inside = &c != plain.data() && (c == '-' || c == '.');
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && !inside) c = '_';
  }
  return plain;
}

}  // namespace

std::string ExpandOutputName(std::string_view pattern, int64_t pid) {
  std::string name;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      name += pattern[i];
      continue;
    }
    switch (++i < pattern.size() ? pattern[i] : '\0') {
      case 'h': name += Plain(os::HostName()); break;
      case 'p': name += std::to_string(pid); break;
      case 'r': name += std::to_string(Rank().value_or(0)); break;
      case '%': name += '%'; break;
      default:
        throw UsageError(
            "-o {}: after % there must be h (host), p (process), r (rank) or another %.", pattern);
    }
  }
  return name;
}

std::string NewTraceName(std::string_view subject, int64_t pid) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> time{};
  std::strftime(time.data(), time.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  // Ranks on different hosts may share a folder and a process id.
  const std::string rank = Rank() ? fmt::format("-rank{}", *Rank()) : "";
  const std::string stem =
      fmt::format("{}-{}-{}{}", Plain(FileName(subject)), time.data(), pid, rank);
  std::string name = stem + ".wg";
  for (int i = 2; std::filesystem::exists(name); ++i) name = fmt::format("{}-{}.wg", stem, i);
  return name;
}

}  // namespace wg::record
