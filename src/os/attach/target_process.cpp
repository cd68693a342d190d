#include "os/attach/target_process.h"

#include <dlfcn.h>

#include <algorithm>

#include "os/attach/loaded_library.h"
#include "os/attach/refusals.h"
#include "os/cpu/call_frames.h"
#include "os/file.h"

namespace wg::os {
namespace {

constexpr uint64_t kCalledAsDlopen = 0x80000000;  // glibc's __RTLD_DLOPEN.

std::vector<LoadedLibrary> LibrariesNamed(const TargetProcess& target, std::string_view name) {
  return LoadedLibrary::Find(target.memory, target.mappings,
                             [&](const Region& mapping) { return IsLibraryNamed(mapping, name); });
}

bool MapsFileStartingWith(const TargetProcess& target, std::string_view start) {
  return std::ranges::any_of(target.mappings, [&](const Region& mapping) {
    return mapping.FileName().starts_with(start);
  });
}

// The kernel writes the auxiliary vector once exec has mapped the program and its loader.
bool IsStillInExec(pid_t pid) {
  const auto vector = ReadSmallFile(fmt::format("/proc/{}/auxv", LiveThreadOf(pid)));
  return vector && EntryAt<Elf64_auxv_t>(*vector, 0).a_type == AT_NULL;
}

void FindDlopen(const LoadedLibrary& libc, TargetProcess& target) {
  GlibcAddresses& glibc = target.glibc;
  glibc.dlopen_flags = RTLD_NOW;
  const auto take_from = [&](const LoadedLibrary& library) {
    glibc.dlopen = library.Function("dlopen");
    glibc.dlerror = library.Function("dlerror");
    return glibc.dlopen != 0;
  };
  // It moved from libdl to libc in glibc 2.34.
  if (take_from(libc) || std::ranges::any_of(LibrariesNamed(target, "libdl"), take_from)) return;
  glibc.dlopen = libc.Function("__libc_dlopen_mode");
  glibc.dlopen_flags |= kCalledAsDlopen;
}

void FindWayBack(const LoadedLibrary& libc, TargetProcess& target) {
  GlibcAddresses& glibc = target.glibc;
  glibc.swab = libc.Function("swab");
  const uint64_t errno_location = libc.Function("__errno_location");
  glibc.errno_offset =
      cpu::ErrnoOffsetAddress(target.memory.Read(errno_location, 32), errno_location);
  glibc.signal_return = libc.FindCode(cpu::kCalls.signal_return_code);
  for (const std::string_view code : cpu::kCalls.keep_result_codes) {
    glibc.keep_result = libc.FindCode(code);
    glibc.keep_result_code = code;
    if (glibc.keep_result != 0) break;
  }
}

}  // namespace

bool IsLibraryNamed(const Region& mapping, std::string_view name) {
  std::string_view file = mapping.FileName();
  if (!file.starts_with(name)) return false;
  file.remove_prefix(name.size());
  return file.starts_with(".so") || file.starts_with("-2.");
}

std::optional<TargetProcess> TargetProcess::Inspect(pid_t pid, ProcessMemory memory) {
  TargetProcess target{.pid = pid, .memory = std::move(memory)};
  if (IsStillInExec(pid)) return std::nullopt;
  target.mappings = RegionsOf(pid);
  const std::vector<LoadedLibrary> libcs = LibrariesNamed(target, "libc");
  const bool has_libc = !libcs.empty();
  if (has_libc) {
    FindDlopen(libcs[0], target);
    FindWayBack(libcs[0], target);
  }
  // If it has called exec meanwhile, what we have read is of two programs.
  const auto stack = std::ranges::find(target.mappings, "[stack]", &Region::path);
  if (target.mappings.empty() ||
      (stack != target.mappings.end() && target.memory.Read(stack->end - 1, 1).empty())) {
    return std::nullopt;
  }

  if (MapsFileStartingWith(target, "ld-musl")) throw CannotAttach(pid, "it uses musl, not glibc");
  if (!has_libc) {
    if (MapsFileStartingWith(target, "ld-")) return std::nullopt;
    throw CannotAttach(pid, "it is linked statically, so it cannot load a library");
  }
  if (libcs.size() > 1) {
    throw CannotAttach(pid, "it has loaded libc more than once, as LD_AUDIT and dlmopen do");
  }
  const GlibcAddresses& glibc = target.glibc;
  if (glibc.dlopen == 0 || glibc.swab == 0 || glibc.errno_offset == 0 || glibc.signal_return == 0 ||
      glibc.keep_result == 0 || libcs[0].Function("gnu_get_libc_version") == 0) {
    return std::nullopt;
  }
  return target;
}

}  // namespace wg::os
