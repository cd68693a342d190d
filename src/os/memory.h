#pragma once

#include <cstdint>

namespace wg::os {

// Of this process.
struct MemoryUse {
  int64_t resident_bytes = 0;
  int64_t data_bytes = 0;  // What `ulimit -d` limits.
};
MemoryUse UsedMemory();

}  // namespace wg::os
