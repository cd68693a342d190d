#include "os/library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <span>

namespace wg::os {
namespace {

// Also clears the error, which the program might otherwise take for one of its own.
void* FindIn(void* handle, const char* symbol) {
  void* address = dlsym(handle, symbol);
  if (address == nullptr) dlerror();
  return address;
}

// How the loader has mapped the page at `address`, as mprotect takes it.
int ProtectionAt(uintptr_t address) {
  std::pair<uintptr_t, int> query{address, PROT_READ};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        auto& [wanted, protection] = *static_cast<decltype(query)*>(data);
        for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type == PT_LOAD &&
              wanted - info->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
            protection |= ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                          ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
          }
        }
        return 0;
      },
      &query);
  return query.second;
}

// The values of one tag in a library's dynamic section.
std::vector<std::string_view> DynamicTexts(void* handle, ElfW(Sxword) tag) {
  const link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return {};
  uintptr_t strings = 0;
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
  }
  if (strings < map->l_addr) strings += map->l_addr;  // The loader could not relocate it in place.
  std::vector<std::string_view> texts;
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag)
      texts.emplace_back(reinterpret_cast<const char*>(strings + entry->d_un.d_val));
  }
  return texts;
}

}  // namespace

void Overwrite(uintptr_t& word, uintptr_t value) {
  const auto address = reinterpret_cast<uintptr_t>(&word);
  void* page = reinterpret_cast<void*>(address - address % getpagesize());
  const int protection = ProtectionAt(address);
  if (mprotect(page, 1, protection | PROT_WRITE) != 0) return;
  word = value;
  mprotect(page, 1, protection);
}

std::optional<Library> Library::Load(const std::string& name, std::string* error) {
  if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return Library(handle);
  const char* reason = dlerror();
  if (error != nullptr && reason != nullptr) *error = reason;
  return std::nullopt;
}

// The loader answers every lookup from the library's table of symbols, so the entry there changes.
void Library::Redirect(const char* symbol, void* replacement) const {
  void* function = Find(symbol);
  Dl_info info{};
  void* found = nullptr;
  if (function == nullptr || dladdr1(function, &info, &found, RTLD_DL_SYMENT) == 0 ||
      found == nullptr || std::string_view(info.dli_sname) != symbol) {
    return;
  }
  auto& value = static_cast<ElfW(Sym)*>(found)->st_value;
  Overwrite(value, value + reinterpret_cast<uintptr_t>(replacement) -
                       reinterpret_cast<uintptr_t>(function));
}

// Each of a library's relocations names a slot that the loader fills with a symbol's address.
void Library::Rebind(const std::function<void*(std::string_view)>& replacement_for) const {
  const link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return;
  const auto entry = [&](ElfW(Sxword) tag) -> uintptr_t {
    const ElfW(Dyn)* each = map->l_ld;
    while (each->d_tag != DT_NULL && each->d_tag != tag) ++each;
    return each->d_tag == tag ? each->d_un.d_val : 0;
  };
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(entry(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(entry(DT_STRTAB));
  for (const auto& [table, bytes] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const auto* first = reinterpret_cast<const ElfW(Rela)*>(entry(table));
    for (const ElfW(Rela) & slot : std::span(first, entry(bytes) / sizeof(*first))) {
      const size_t index = ELF64_R_SYM(slot.r_info);
      if (index == 0 || symbols[index].st_shndx != SHN_UNDEF) continue;
      void* replacement = replacement_for(names + symbols[index].st_name);
      if (replacement == nullptr) continue;
      Overwrite(*reinterpret_cast<uintptr_t*>(map->l_addr + slot.r_offset),
                reinterpret_cast<uintptr_t>(replacement));
    }
  }
}

std::string Library::path() const {
  const link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

std::string Library::soname() const {
  const auto names = DynamicTexts(handle_, DT_SONAME);
  return names.empty() ? "" : std::string(names[0]);
}

bool Library::Needs(std::string_view soname) const {
  return std::ranges::count(DynamicTexts(handle_, DT_NEEDED), soname) > 0;
}

void* Library::Find(const char* symbol) const { return FindIn(handle_, symbol); }

std::vector<std::string> LoadedLibraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* found) {
        if (*info->dlpi_name != '\0') {
          static_cast<std::vector<std::string>*>(found)->emplace_back(info->dlpi_name);
        }
        return 0;
      },
      &paths);
  return paths;
}

std::string LibraryAt(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 && found.dli_fname != nullptr ? found.dli_fname : "";
}

bool LoadedLibraryDefines(const std::string& path, const char* symbol) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) {
    dlerror();
    return false;
  }
  Dl_info found{};
  void* address = FindIn(handle, symbol);
  const bool defines =
      address != nullptr && dladdr(address, &found) != 0 && path == found.dli_fname;
  dlclose(handle);
  return defines;
}

void* FindGlobalSymbol(const char* symbol) { return FindIn(RTLD_DEFAULT, symbol); }

}  // namespace wg::os
