#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "symbols/host/host_symbols.h"

namespace wg::symbols {

// A file's DWARF. A compilation unit is read only once an address falls in it.
class DebugInfo {
 public:
  // `elf` must outlive this.
  explicit DebugInfo(Elf* elf);

  bool empty() const { return units_.empty(); }
  // As HostSymbols::Resolve, but none if the address has no line.
  std::vector<SourceFrame> FramesAt(uint64_t address);

 private:
  struct Span {
    uint64_t start;
    uint64_t end;
    Dwarf_Die entry;
  };
  using Spans = std::vector<Span>;

  static void AddSpans(Dwarf_Die entry, Spans& spans);
  static void AddFunctions(Dwarf_Die parent, int depth, Spans& spans);
  static Dwarf_Die* Find(Spans& spans, uint64_t address);
  std::vector<Dwarf_Die> ScopesAt(Dwarf_Die& unit, uint64_t address);

  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  Spans units_;
  std::map<Dwarf_Off, Spans> functions_;  // By unit.
};

}  // namespace wg::symbols
