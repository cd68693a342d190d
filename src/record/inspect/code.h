// The machine code of the inspected kernels, from the cubins in an inspection's folder.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "record/inspect/notes.h"
#include "symbols/cubin/cubin.h"
#include "symbols/cubin/line_table.h"
#include "symbols/cubin/sass.h"

namespace wg::record {

// A kernel's section, then those of the functions that it calls, laid end to end.
struct KernelCode {
  struct Part {
    uint32_t section;
    size_t symbol;  // One in that section, by its number.
    uint64_t base;
  };

  // Where a function begins; nothing if it is not a part of this code.
  std::optional<uint64_t> StartOf(const std::string& function) const;

  uint32_t checksum = 0;
  std::string symbol;
  const symbols::Cubin* cubin = nullptr;  // Null if it is missing or damaged: then no parts.
  std::vector<Part> parts;
  size_t fingerprint = 0;  // Equal for equal code.
};

class CodeLibrary {
 public:
  CodeLibrary(std::string folder, InspectionNotes& notes)
      : folder_(std::move(folder)), notes_(notes) {}

  // It lasts as long as the library.
  const KernelCode& Find(uint32_t checksum, const std::string& symbol);
  // Runs nvdisasm, once for each of their cubins.
  void Disassemble(const std::set<const KernelCode*>& kernels);
  // These two are for a kernel that has a cubin. The table is null if it is damaged.
  symbols::Listing ListingOf(const KernelCode& kernel, const KernelCode::Part& part);
  const symbols::LineTable* LinesOf(const KernelCode& kernel);

 private:
  struct Module {
    std::optional<symbols::Cubin> cubin;
    bool lines_were_read = false;
    std::optional<symbols::LineTable> lines;
    symbols::Disassemblies disassemblies;
  };

  Module& Open(uint32_t checksum);
  void Complain(const symbols::DamagedCubin& damage);

  std::string folder_;
  InspectionNotes& notes_;
  std::map<uint32_t, Module> modules_;
  std::map<std::pair<uint32_t, std::string>, KernelCode> kernels_;
};

}  // namespace wg::record
