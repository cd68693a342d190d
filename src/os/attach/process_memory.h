#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "os/descriptor.h"
#include "os/elf_image.h"

namespace wg::os {

// The memory of another process. Once that has ended or called exec, nothing can be read or
// written, so an address that was found earlier never reaches a different program.
class ProcessMemory {
 public:
  // Throws an AttachError. It takes the same rights as ptrace does.
  explicit ProcessMemory(pid_t pid);

  // Ends early at memory that cannot be read.
  std::string Read(uint64_t address, size_t bytes) const;
  // All zeros if it cannot be read.
  template <class Value>
  Value Read(uint64_t address) const {
    return EntryAt<Value>(Read(address, sizeof(Value)), 0);
  }
  std::string ReadText(uint64_t address, size_t most_bytes) const;

  [[nodiscard]] bool Write(uint64_t address, std::string_view bytes) const;

 private:
  Descriptor file_;
};

}  // namespace wg::os
