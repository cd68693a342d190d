// A cubin: the ELF file in which a GPU's machine code comes. Every function's section begins at
// address 0, so an address means nothing without its section.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/error.h"

namespace wg::symbols {

// Its message says what is wrong, as a clause.
class DamagedCubin : public Error {
 public:
  using Error::Error;
};

class Cubin {
 public:
  struct Section {
    std::string_view name;
    std::string_view bytes;
    uint32_t type = 0;
    uint32_t link = 0;
    uint32_t info = 0;
  };
  struct Symbol {
    std::string_view name;
    uint32_t section = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    bool is_function = false;
    bool is_kernel = false;
  };
  struct Relocation {
    uint64_t offset;
    const Symbol* symbol;
    int64_t addend;
    bool has_addend;  // Else it stands in the relocated bytes.
  };

  // Throws a DamagedCubin.
  explicit Cubin(std::string bytes);
  Cubin(const Cubin&) = delete;
  Cubin& operator=(const Cubin&) = delete;

  // Such as "sm_90".
  const std::string& architecture() const { return architecture_; }
  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }
  // Null if there is none. A function's section exists.
  const Section* FindSection(std::string_view name) const;
  const Symbol* FindFunction(std::string_view name) const;
  // Those that apply to a section. Throws a DamagedCubin.
  std::vector<Relocation> RelocationsOf(const Section& section) const;

 private:
  void ReadSections();
  void ReadSymbols();

  const std::string bytes_;
  std::string architecture_;
  std::vector<Section> sections_;
  std::vector<Symbol> symbols_;
  std::unordered_map<std::string_view, const Symbol*> functions_;
};

// The text at `offset`, up to its NUL. Throws a DamagedCubin.
std::string_view TextAt(std::string_view table, uint64_t offset);

}  // namespace wg::symbols
