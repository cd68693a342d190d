#include "os/memory.h"

#include <array>
#include <sstream>

#include "os/file.h"

namespace wg::os {

MemoryUse UsedMemory() {
  std::istringstream statm(ReadSmallFile("/proc/self/statm").value_or(""));
  std::array<int64_t, 6> pages{};
  for (int64_t& count : pages) statm >> count;
  return {.resident_bytes = pages[1] * getpagesize(), .data_bytes = pages[5] * getpagesize()};
}

}  // namespace wg::os
