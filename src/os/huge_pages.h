#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace wg::os {

// A hint that saves most of the page faults of filling a large block. It may be ignored.
inline void PreferHugePages(void* block, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  const size_t skipped = -reinterpret_cast<uintptr_t>(block) % kHugePage;
  if (bytes < skipped + kHugePage) return;
  madvise(static_cast<char*>(block) + skipped, (bytes - skipped) / kHugePage * kHugePage,
          MADV_HUGEPAGE);
}

}  // namespace wg::os
