#pragma once

#include <cstdint>
#include <string>

namespace wg::os {

// Tells the versions of a file apart.
struct FileStamp {
  // All zero if there is no such file.
  static FileStamp Of(const std::string& path);
  static FileStamp OfExecutable();
  bool operator==(const FileStamp&) const = default;

  uint64_t bytes = 0;
  int64_t modified_ns = 0;  // Since 1970.
  int64_t changed_ns = 0;  // Likewise. A copy that keeps the time of modification cannot keep this.
};

}  // namespace wg::os
