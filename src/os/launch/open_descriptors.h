// closefrom and its relatives need a newer glibc and kernel than some clusters have.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include <array>
#include <cstdlib>

#include "os/descriptor.h"

namespace wg::os {

// Visits this process's descriptors from `first` up. It allocates nothing, so the child of a vfork
// may call it.
template <class Visit>
void ForEachDescriptorFrom(int first, Visit visit) {
  const Descriptor folder(open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  alignas(dirent64) std::array<char, 2048> entries;  // NOLINT: it is filled next.
  for (long size = 0;
       (size = syscall(SYS_getdents64, folder.number(), entries.data(), entries.size())) > 0;) {
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      at += entry->d_reclen;
      const auto number = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
      if (entry->d_name[0] != '.' && number >= first && number != folder.number()) visit(number);
    }
  }
}

// The system call close_range, which glibc 2.28's headers lack.
inline constexpr int kCloseRangeCall = 436;

}  // namespace wg::os
