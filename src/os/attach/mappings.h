// The address space of another process, as /proc/PID/maps lists it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wg::os {

struct Region {
  // The last part of the path.
  std::string_view FileName() const { return std::string_view(path).substr(path.rfind('/') + 1); }

  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  uint64_t inode = 0;
  bool readable = false;
  bool writable = false;
  bool executable = false;
  // A file's, without the " (deleted)" of one that was removed or replaced; or a label such as
  // "[stack]"; or empty.
  std::string path;
};

// In the order of their addresses. Empty if the process is gone or may not be read.
std::vector<Region> RegionsOf(pid_t pid);
std::vector<Region> ParseRegions(std::string_view maps);

// Null if nothing is mapped there.
const Region* RegionAt(std::span<const Region> mappings, uint64_t address);

// Each path once. Empty if the process is gone or may not be read.
std::vector<std::string> MappedFilesOf(pid_t pid);

}  // namespace wg::os
