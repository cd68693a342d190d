#include "probe/memory/tensor_layout.h"

#include <array>
#include <atomic>
#include <string_view>

#include "probe/stacks/memory.h"

namespace wg::probe::memory {
namespace {

using stacks::ReadOnce;

// A TensorImpl begins with its StorageImpl, and that with its DataPtr. They follow the reference
// counts, which take 8 bytes or, in older builds, 16.
constexpr std::array<uint64_t, 2> kFirstFieldOffsets = {16, 24};
// In a Python tensor. Before PyTorch 2.10 a flag precedes the TensorImpl.
constexpr std::array<uint64_t, 2> kTensorOffsets = {16, 24};
constexpr std::string_view kStorageType = "N3c1011StorageImplE";

// The part of a c10::DataPtr up to its device.
struct DataFields {
  uint64_t address;
  std::array<uint64_t, 2> owner;
  Device device;
};

std::atomic<uint64_t> storage_vtable = 0;      // The last that was seen.
std::atomic<uint64_t> first_field_offset = 0;  // Known from the first tensor that fits.

// By the name of its type, since several libraries may each have a table of its virtual functions.
bool IsStorage(uint64_t object) {
  const uint64_t vtable = object != 0 ? ReadOnce<uint64_t>(object) : 0;
  if (vtable == 0 || vtable == storage_vtable) return vtable != 0;
  const auto type = ReadOnce<uint64_t>(vtable - sizeof(uint64_t));
  const auto name =
      ReadOnce<std::array<char, kStorageType.size()>>(ReadOnce<uint64_t>(type + sizeof(uint64_t)));
  if (std::string_view(name.data(), name.size()) != kStorageType) return false;
  storage_vtable = vtable;
  return true;
}

// It follows no pointer itself, so any address may be given.
Storage StorageOfAny(uint64_t tensor) {
  for (const uint64_t offset : kFirstFieldOffsets) {
    const auto storage = ReadOnce<uint64_t>(tensor + offset);
    if (!IsStorage(storage)) continue;
    first_field_offset = offset;
    const auto data = ReadOnce<DataFields>(storage + offset);
    return {data.address, data.device};
  }
  return {};
}

}  // namespace

Storage StorageOfHeld(const void* tensor) {
  const uint64_t offset = first_field_offset, address = reinterpret_cast<uint64_t>(tensor);
  if (offset == 0) return StorageOfAny(address);
  stacks::Memory own(stacks::Memory::kDirect);
  const uint64_t storage = own.Read(address + offset);
  if (storage == 0) return {};  // As a sparse tensor has.
  const auto data = own.Read<DataFields>(storage + offset);
  return {data.address, data.device};
}

Storage StorageOfObject(uint64_t object) {
  for (const uint64_t offset : kTensorOffsets) {
    const Storage storage = StorageOfAny(ReadOnce<uint64_t>(object + offset));
    if (storage.address != 0) return storage;
  }
  return {};
}

}  // namespace wg::probe::memory
