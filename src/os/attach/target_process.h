// The process to attach to, and where its glibc has what a call needs.
#pragma once

#include <optional>
#include <vector>

#include "os/attach/mappings.h"
#include "os/attach/process_memory.h"

namespace wg::os {

struct GlibcAddresses {
  uint64_t dlopen = 0;
  uint64_t dlopen_flags = 0;
  uint64_t dlerror = 0;  // 0 before glibc 2.34, if the process has not loaded libdl.
  // It copies bytes, swapping each pair. memcpy would be plainer, but its symbol leads to a
  // function that chooses among versions for different processors.
  uint64_t swab = 0;
  uint64_t errno_offset = 0;  // Of the word that holds errno's distance from the thread pointer.
  // See cpu::CallConvention.
  uint64_t signal_return = 0;
  uint64_t keep_result = 0;
  std::string_view keep_result_code;
};

struct TargetProcess {
  // Nothing if the process may still be loading glibc. Throws an AttachError if it never will.
  static std::optional<TargetProcess> Inspect(pid_t pid, ProcessMemory memory);

  pid_t pid;
  ProcessMemory memory;
  std::vector<Region> mappings;
  GlibcAddresses glibc;
};

// Whether it maps "libNAME.so.6", or "libNAME-2.28.so" as older releases of glibc call it.
bool IsLibraryNamed(const Region& mapping, std::string_view name);

}  // namespace wg::os
