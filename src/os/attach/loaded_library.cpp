#include "os/attach/loaded_library.h"

namespace wg::os {
namespace {

// Bounds for tables that are damaged, or that are unmapped as we read them.
constexpr size_t kMostDynamicBytes = 16 << 10;
constexpr uint32_t kLongestHashChain = 4096;

// A DT_GNU_HASH table is this, a Bloom filter, the buckets, and a hash for each symbol.
struct GnuHashHeader {
  uint32_t buckets, first_symbol, filter_words, filter_shift;
};

uint32_t GnuHash(std::string_view name) {
  uint32_t hash = 5381;
  for (const unsigned char letter : name) hash = hash * 33 + letter;
  return hash;
}

}  // namespace

std::vector<LoadedLibrary> LoadedLibrary::Find(const ProcessMemory& memory,
                                               std::span<const Region> mappings,
                                               const std::function<bool(const Region&)>& matches) {
  std::vector<LoadedLibrary> found;
  for (const Region& mapping : mappings) {
    if (mapping.file_offset != 0 || !matches(mapping)) continue;
    const LoadedLibrary library(memory, mapping.start);
    const Region* code = RegionAt(mappings, library.code_start_);
    if (code != nullptr && code->executable && code->inode == mapping.inode) {
      found.push_back(library);
    }
  }
  return found;
}

LoadedLibrary::LoadedLibrary(const ProcessMemory& memory, uint64_t start) : memory_(&memory) {
  const auto header = memory.Read<Elf64_Ehdr>(start);
  if (!std::equal(header.e_ident, header.e_ident + SELFMAG, ELFMAG)) return;
  const std::string segments =
      memory.Read(start + header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  std::string dynamic;
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = EntryAt<Elf64_Phdr>(segments, i);
    if (segment.p_type == PT_LOAD && segment.p_offset == 0) bias_ = start - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && code_start_ == 0) {
      code_start_ = bias_ + segment.p_vaddr;
      code_end_ = code_start_ + segment.p_filesz;
    }
    if (segment.p_type == PT_DYNAMIC) {
      dynamic = memory.Read(bias_ + segment.p_vaddr, std::min(segment.p_memsz, kMostDynamicBytes));
    }
  }
  for (size_t i = 0;; ++i) {
    const auto entry = EntryAt<Elf64_Dyn>(dynamic, i);
    if (entry.d_tag == DT_NULL) break;
    // glibc adds the bias in place, unless the table is read-only.
    const uint64_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < start ? bias_ : 0);
    if (entry.d_tag == DT_GNU_HASH) hash_table_ = address;
    if (entry.d_tag == DT_SYMTAB) symbols_ = address;
    if (entry.d_tag == DT_STRTAB) names_ = address;
  }
}

uint64_t LoadedLibrary::Function(std::string_view name) const {
  const auto table = memory_->Read<GnuHashHeader>(hash_table_);
  if (table.buckets == 0) return 0;
  const uint64_t buckets = hash_table_ + sizeof(table) + table.filter_words * sizeof(uint64_t);
  const uint64_t hashes = buckets + table.buckets * sizeof(uint32_t);
  const uint32_t hash = GnuHash(name);
  const auto first = memory_->Read<uint32_t>(buckets + hash % table.buckets * sizeof(uint32_t));
  if (first < table.first_symbol) return 0;
  for (uint32_t i = first; i - first < kLongestHashChain; ++i) {
    // The lowest bit marks the end of the bucket.
    const auto listed =
        memory_->Read<uint32_t>(hashes + (i - table.first_symbol) * sizeof(uint32_t));
    if ((listed | 1) == (hash | 1)) {
      const auto symbol = memory_->Read<Elf64_Sym>(symbols_ + i * sizeof(Elf64_Sym));
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          memory_->ReadText(names_ + symbol.st_name, name.size() + 1) == name) {
        return bias_ + symbol.st_value;
      }
    }
    if ((listed & 1) != 0) break;
  }
  return 0;
}

uint64_t LoadedLibrary::FindCode(std::string_view bytes) const {
  // In blocks, since what we look for is usually near the start.
  constexpr uint64_t kBlockBytes = 64 << 10;
  for (uint64_t at = code_start_; at < code_end_; at += kBlockBytes) {
    const std::string block =
        memory_->Read(at, std::min(kBlockBytes + bytes.size(), code_end_ - at));
    if (block.empty()) break;
    if (const size_t found = block.find(bytes); found != std::string::npos) return at + found;
  }
  return 0;
}

}  // namespace wg::os
