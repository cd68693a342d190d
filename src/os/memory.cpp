#include "os/memory.h"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "os/file.h"
#include "os/limits.h"

namespace wg::os {
namespace {

int64_t AddressCap() {
  return static_cast<int64_t>(
      std::min({SoftLimit(RLIMIT_AS), SoftLimit(RLIMIT_DATA), uint64_t{INT64_MAX}}));
}

}  // namespace

MemoryUse UsedMemory() {
  std::istringstream statm(ReadSmallFile("/proc/self/statm").value_or(""));
  std::array<int64_t, 6> pages{};
  for (int64_t& count : pages) statm >> count;
  return {.resident_bytes = pages[1] * getpagesize(), .data_bytes = pages[5] * getpagesize()};
}

int64_t MemoryCap() {
  const std::string membership = ReadSmallFile("/proc/self/cgroup").value_or("");
  return std::min({int64_t{sysconf(_SC_PHYS_PAGES)} * getpagesize(), AddressCap(),
                   ControlGroupMemoryCap(membership, "/sys/fs/cgroup")});
}

int64_t ControlGroupMemoryCap(const std::string& membership, const std::string& mount) {
  int64_t cap = INT64_MAX;
  // A group is also bound by those above it. In a container, the top one is the container's own.
  const auto read = [&](const std::string& top, std::filesystem::path group, const char* name) {
    for (;; group = group.parent_path()) {
      std::istringstream text(ReadSmallFile(top + (group / name).string()).value_or(""));
      if (int64_t limit = 0; text >> limit) cap = std::min(cap, limit);  // It may be "max".
      if (!group.has_relative_path()) return;
    }
  };
  std::istringstream lines(membership);
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    if (controllers.empty()) {
      for (const char* name : {"memory.max", "memory.high"}) read(mount, group, name);
    } else if (controllers.find("memory") != std::string::npos) {
      read(mount + "/memory", group, "memory.limit_in_bytes");
    }
  }
  return cap;
}

void KeepMallocTight() {
  // By itself it raises these to 32 and 64 MiB, and keeps freed blocks of up to that size.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  // Each further arena takes 64 MiB of addresses, and what is free in one serves no other.
  if (AddressCap() != INT64_MAX) mallopt(M_ARENA_MAX, 1);
}

void ReturnFreedMemory() { malloc_trim(0); }

}  // namespace wg::os
