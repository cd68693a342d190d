#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "os/descriptor.h"

namespace wg::os {

// Memory with no name, so nothing stays behind however its users end. Its size is sealed: no
// process can shrink it under another. A page takes memory only once it is touched. Throws an
// Error, also for more bytes than `ulimit -f` allows.
Descriptor CreateSharedMemory(size_t bytes);

// A mapping of the whole of some shared memory.
class Mapping {
 public:
  Mapping() = default;
  explicit Mapping(const Descriptor& memory);
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  std::span<char> bytes() const { return bytes_; }
  // Frees its pages, for every process. It stays mapped, and reads as zeros.
  void Discard();

 private:
  std::span<char> bytes_;
};

}  // namespace wg::os
