// Finds a tensor's block of memory, by the layout of PyTorch's objects.
#pragma once

#include <cstdint>

namespace wg::probe::memory {

// c10::Device
struct Device {
  bool is_gpu() const { return type == 1 && index >= 0; }
  uint16_t number() const { return static_cast<uint16_t>(index + 1); }  // As on the wire.

  int8_t type = 0;
  int8_t index = 0;
};

// On no GPU if it could not be read.
struct Storage {
  uint64_t address = 0;
  Device device;
};

// Of a c10::TensorImpl that the calling thread holds.
Storage StorageOfHeld(const void* tensor);
// Of any Python object, which another thread may be changing or freeing.
Storage StorageOfObject(uint64_t object);

}  // namespace wg::probe::memory
