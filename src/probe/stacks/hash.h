#pragma once

#include <cstddef>
#include <cstdint>

namespace wg::probe::stacks {

inline uint64_t Mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

struct AddressHash {
  size_t operator()(uint64_t address) const { return Mix(0, address); }
};

}  // namespace wg::probe::stacks
