#pragma once

#include <cstdint>
#include <map>

namespace wg::record {

// The addresses at which a process has called cuMemMap. Those calls give the rows, with their
// lines. CUPTI tells of the same memory once it is made accessible, with no call and maybe after it
// has been unmapped, so the addresses are not forgotten.
class MappedRanges {
 public:
  void Add(uint64_t address, uint64_t bytes) { sizes_[address] = bytes; }

  bool Has(uint64_t address) const {
    auto range = sizes_.upper_bound(address);
    if (range == sizes_.begin()) return false;
    --range;
    return address - range->first < range->second;
  }

 private:
  std::map<uint64_t, uint64_t> sizes_;  // By address.
};

}  // namespace wg::record
