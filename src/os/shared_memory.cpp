#include "os/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cerrno>

#include "os/error.h"

namespace wg::os {

Descriptor CreateSharedMemory(size_t bytes) {
  Descriptor memory(memfd_create("warpglass", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!memory || ftruncate(memory.number(), static_cast<off_t>(bytes)) != 0 ||
      fcntl(memory.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    throw Error("cannot create shared memory: {}.", SystemMessage(errno));
  }
  return memory;
}

size_t SharedMemoryLimit() {
  rlimit limit{.rlim_cur = RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

Mapping::Mapping(const Descriptor& memory) {
  struct stat info{};
  void* start = fstat(memory.number(), &info) != 0
                    ? MAP_FAILED
                    : mmap(nullptr, info.st_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                           memory.number(), 0);
  if (start == MAP_FAILED) throw Error("cannot map shared memory: {}.", SystemMessage(errno));
  bytes_ = {static_cast<char*>(start), static_cast<size_t>(info.st_size)};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace wg::os
