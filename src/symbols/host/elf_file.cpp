#include "symbols/host/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <filesystem>

#include "os/file.h"

namespace wg::symbols {

namespace fs = std::filesystem;

std::unique_ptr<ElfFile> ElfFile::Open(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || elf_version(EV_CURRENT) == EV_NONE) return nullptr;
  const os::Descriptor descriptor = os::TryToOpen(path);
  Elf* elf = descriptor ? elf_begin(descriptor.number(), ELF_C_READ_MMAP, nullptr) : nullptr;
  if (elf == nullptr) return nullptr;
  auto file = std::make_unique<ElfFile>(elf);
  return elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0 ? std::move(file) : nullptr;
}

std::string_view ElfFile::BuildId() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf(), &bytes);
  return size > 0 ? std::string_view(static_cast<const char*>(bytes), size) : "";
}

std::unique_ptr<ElfFile> ElfFile::OpenDebugFile(const std::string& path) const {
  const std::string system = "/usr/lib/debug";
  const std::string_view id = BuildId();
  std::vector<std::string> candidates;
  if (!id.empty()) {
    std::string hex;
    for (const unsigned char byte : id) hex += fmt::format("{:02x}", byte);
    candidates.push_back(fmt::format("{}/.build-id/{}.debug", system, hex.insert(2, "/")));
  }
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(elf(), &checksum)) {
    const std::string folder = fs::path(path).parent_path();
    for (const std::string& in : {folder, folder + "/.debug", system + folder})
      candidates.push_back(fmt::format("{}/{}", in, link));
  }
  for (const std::string& candidate : candidates) {
    // One that was left by an earlier build would give wrong lines.
    if (auto file = Open(candidate); file != nullptr && file->BuildId() == id) return file;
  }
  return nullptr;
}

void ElfFile::ListFunctions() {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
      continue;
    }
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; data != nullptr && gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          symbol.st_size != 0) {
        functions_.push_back({symbol.st_value, symbol.st_size, symbol.st_name, header.sh_link});
      }
    }
  }
  // Of several names for one function the last counts, and global names follow local ones.
  std::ranges::stable_sort(functions_, {}, &Function::start);
}

std::string_view ElfFile::FunctionAt(uint64_t address) {
  if (!std::exchange(listed_, true)) ListFunctions();
  const auto later = std::ranges::upper_bound(functions_, address, {}, &Function::start);
  if (later == functions_.begin()) return "";
  const Function& function = *std::prev(later);
  if (address - function.start >= function.size) return "";
  const char* name = elf_strptr(elf(), function.names_section, function.name);
  return name != nullptr ? name : "";
}

}  // namespace wg::symbols
