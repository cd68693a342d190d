// How often slow steps are dumped, and how many of their dumps stay on disk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/file.h"

namespace wg::record {

class DumpLimit {
 public:
  static constexpr size_t kMostFiles = 20;

  explicit DumpLimit(int64_t interval_ns) : interval_ns_(interval_ns) {}

  // Within the interval, only a step that lost twice as much as the last one that was dumped. So a
  // small stall cannot hide a large one, and the dumps of an interval are still few.
  bool Allows(int64_t time_ns, int64_t lost_ns) const;
  // If there are now too many files, removes the oldest but for the worst, and returns its path.
  std::optional<std::string> OnDumped(int64_t time_ns, int64_t lost_ns, const std::string& path);

 private:
  struct Dump {
    int64_t time_ns;
    int64_t lost_ns;
    std::string path;
    std::optional<os::FileStatus> status;
  };

  int64_t interval_ns_;
  std::vector<Dump> dumps_;  // The oldest first.
};

}  // namespace wg::record
