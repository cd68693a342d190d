// A shared library in another process. It is read from that process's memory, since the file may
// have been replaced by an upgrade, or lie in another mount namespace.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "os/attach/mappings.h"
#include "os/attach/process_memory.h"

namespace wg::os {

class LoadedLibrary {
 public:
  // Each loaded library whose file `matches`. A file that is only mapped as data does not count.
  static std::vector<LoadedLibrary> Find(const ProcessMemory& memory,
                                         std::span<const Region> mappings,
                                         const std::function<bool(const Region&)>& matches);

  // The address of an exported function, or 0.
  uint64_t Function(std::string_view name) const;
  // The address of these bytes in its machine code, or 0.
  uint64_t FindCode(std::string_view bytes) const;

 private:
  LoadedLibrary(const ProcessMemory& memory, uint64_t start);

  const ProcessMemory* memory_;
  uint64_t bias_ = 0;  // What the loader has added to the addresses in the file.
  uint64_t code_start_ = 0, code_end_ = 0;
  uint64_t hash_table_ = 0, symbols_ = 0, names_ = 0;
};

}  // namespace wg::os
