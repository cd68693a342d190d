#pragma once

#include <libelf.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wg::symbols {

// A mapped ELF file and its table of functions.
class ElfFile {
 public:
  // Null for anything but a regular file in that format.
  static std::unique_ptr<ElfFile> Open(const std::string& path);
  explicit ElfFile(Elf* elf) : elf_(elf, elf_end) {}

  // The file that holds what was stripped from this one, which is at `path`. Null if none is found.
  std::unique_ptr<ElfFile> OpenDebugFile(const std::string& path) const;
  // The symbol of the function that holds the address; empty if there is none.
  std::string_view FunctionAt(uint64_t address);

  Elf* elf() const { return elf_.get(); }

 private:
  struct Function {
    uint64_t start;
    uint64_t size;
    uint32_t name;
    uint32_t names_section;
  };

  std::string_view BuildId() const;
  void ListFunctions();

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  bool listed_ = false;
  std::vector<Function> functions_;
};

}  // namespace wg::symbols
