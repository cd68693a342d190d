// Changes to files that return once the disk has them. Only their owner can read the files that
// they make. Each returns 0, or the errno value of its failure.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "os/file.h"

namespace wg::os {

[[nodiscard]] int CreateDurably(const std::string& path);
// Cuts the file back to `offset` if it fails.
[[nodiscard]] int WriteDurably(const std::string& path, uint64_t offset, std::string_view bytes);
// Throws an Error if `from` is shorter than `bytes`.
[[nodiscard]] int CopyDurably(const File& from, uint64_t bytes, const std::string& to);
[[nodiscard]] int RemoveDurably(const std::string& path);  // It may be gone already.
// The file and its name.
[[nodiscard]] int Flush(const std::string& path);

// A lock that lasts until the descriptor is closed; none if another process has it.
Descriptor TryLockFile(const std::string& path);

}  // namespace wg::os
