#include "os/library.h"

#include <dlfcn.h>
#include <link.h>

namespace wg::os {
namespace {

// Also clears the error, which the program might otherwise take for one of its own.
void* FindIn(void* handle, const char* symbol) {
  void* address = dlsym(handle, symbol);
  if (address == nullptr) dlerror();
  return address;
}

}  // namespace

std::optional<Library> Library::Load(const std::string& name, std::string* error) {
  if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return Library(handle);
  const char* reason = dlerror();
  if (error != nullptr && reason != nullptr) *error = reason;
  return std::nullopt;
}

std::string Library::path() const {
  const link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

std::string Library::soname() const {
  const link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return "";
  uintptr_t strings = 0;
  std::optional<uintptr_t> offset;
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_SONAME) offset = entry->d_un.d_val;
  }
  if (strings < map->l_addr) strings += map->l_addr;  // The loader could not relocate it in place.
  return offset ? reinterpret_cast<const char*>(strings + *offset) : "";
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
