#pragma once

#include <cstdint>
#include <string>

namespace wg::os {

// Of this process.
struct MemoryUse {
  int64_t resident_bytes = 0;
  int64_t data_bytes = 0;  // What `ulimit -d` limits.
};
MemoryUse UsedMemory();

// The most that this process can have: the least of the machine's memory, its control group's
// limit, `ulimit -v` and `ulimit -d`.
int64_t MemoryCap();
// `membership` is as in /proc/self/cgroup, and `mount` is like /sys/fs/cgroup.
int64_t ControlGroupMemoryCap(const std::string& membership, const std::string& mount);

// Keeps malloc from holding on to much more than is in use. Call it before starting any thread.
void KeepMallocTight();
void ReturnFreedMemory();

}  // namespace wg::os
