#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <memory>

#include "base/error.h"
#include "os/file.h"

namespace wg::os {

// A read-only view of part of a file. It may reach past the end, and shows what is written later.
inline std::shared_ptr<const char> MapForReading(const File& file, uint64_t offset, size_t bytes) {
  void* start =
      mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file.descriptor(), static_cast<off_t>(offset));
  if (start == MAP_FAILED) throw Error("cannot map {}: {}.", file.name(), SystemMessage(errno));
  return {static_cast<const char*>(start), [start, bytes](const char*) { munmap(start, bytes); }};
}

}  // namespace wg::os
