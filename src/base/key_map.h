#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace wg {

template <size_t kParts>
using Key = std::array<int64_t, kParts>;

// std::hash leaves an integer as it is, which piles aligned addresses into a few buckets.
struct KeyHash {
  template <size_t kParts>
  size_t operator()(const Key<kParts>& key) const {
    uint64_t hash = 0;
    for (const int64_t part : key) {
      hash = (hash ^ static_cast<uint64_t>(part)) * 0x9e3779b97f4a7c15;
      hash ^= hash >> 32;
    }
    return hash;
  }
};

// std::array's own comparison is a call to memcmp.
struct KeyEqual {
  template <size_t kParts>
  bool operator()(const Key<kParts>& left, const Key<kParts>& right) const {
    bool equal = true;
    for (size_t i = 0; i < kParts; ++i) equal &= left[i] == right[i];
    return equal;
  }
};

// For looking something up at every row. Inserting moves the values.
template <size_t kParts, class Mapped>
using KeyMap = tsl::robin_map<Key<kParts>, Mapped, KeyHash, KeyEqual>;

}  // namespace wg
