// The source lines of a cubin's code, with inlining. General DWARF readers mix the kernels up,
// since all begin at address 0: only the relocations of .debug_line say which rows are whose.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/cubin/cubin.h"

namespace wg::symbols {

struct SourceFile {
  std::string path;
  uint64_t bytes = 0;  // When it was compiled; 0 if not known.
};

struct SourcePlace {
  std::string_view function;  // Mangled. Empty for the outermost, which the table does not name.
  const SourceFile* file;
  uint32_t line;
};

class LineTable {
 public:
  // Throws a DamagedCubin. `cubin` must outlive it.
  explicit LineTable(const Cubin& cubin);

  // An instruction's own line, then each call that it was inlined through. Empty if not known.
  std::vector<SourcePlace> At(uint32_t section, uint64_t address) const;

 private:
  friend class LineProgram;

  static constexpr size_t kNone = SIZE_MAX;

  struct Row {
    SourcePlace place;
    size_t caller;  // An earlier row.
  };
  struct Start {
    uint64_t address;
    size_t row;  // kNone where a sequence ends.
  };

  std::deque<SourceFile> files_;
  std::vector<Row> rows_;
  std::map<uint32_t, std::vector<Start>> starts_;  // By section, in the order of addresses.
};

}  // namespace wg::symbols
