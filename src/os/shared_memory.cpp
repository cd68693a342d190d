#include "os/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.h"

namespace wg::os {

Descriptor CreateSharedMemory(size_t bytes) {
  Descriptor memory(memfd_create("warpglass", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!memory || ftruncate(memory.number(), static_cast<off_t>(bytes)) != 0 ||
      fcntl(memory.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    throw Error("cannot create shared memory: {}.", SystemMessage(errno));
  }
  return memory;
}

Mapping::Mapping(const Descriptor& memory) {
  struct stat info{};
  void* start =
      fstat(memory.number(), &info) != 0
          ? MAP_FAILED
          : mmap(nullptr, info.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, memory.number(), 0);
  if (start == MAP_FAILED) throw Error("cannot map shared memory: {}.", SystemMessage(errno));
  madvise(start, info.st_size, MADV_DONTDUMP);    // A core dump would fill in every page.
  madvise(start, info.st_size, MADV_NOHUGEPAGE);  // The first byte would take 2 MiB.
  bytes_ = {static_cast<char*>(start), static_cast<size_t>(info.st_size)};
}

void Mapping::Discard() { madvise(bytes_.data(), bytes_.size(), MADV_REMOVE); }

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace wg::os
