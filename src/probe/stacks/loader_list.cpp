#include "probe/stacks/loader_list.h"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "probe/stacks/memory.h"

namespace wg::probe::stacks {
namespace {

constexpr size_t kMostModules = 1 << 14;  // A list that is being changed may lead in a circle.

struct Listed {
  uint64_t place;  // Of its entry in the list.
  link_map entry;
  uint64_t begin, end, frame_index;
};

// Following the list takes a system call for each module, so a thread remembers what it has found.
constinit thread_local std::array<Listed, 32> recent{};
constinit thread_local size_t found_so_far = 0;

bool IsStillLoaded(const Listed& module) {
  const auto now = ReadOnce<link_map>(module.place);
  return now.l_addr == module.entry.l_addr && now.l_name == module.entry.l_name &&
         now.l_ld == module.entry.l_ld;
}

// The module that begins nearest below the address.
Listed Nearest(uint64_t address) {
  Listed nearest{};
  auto place = reinterpret_cast<uint64_t>(_r_debug.r_map);
  for (size_t count = 0; place != 0 && count < kMostModules; ++count) {
    const auto entry = ReadOnce<link_map>(place);
    if (entry.l_addr <= address && (nearest.place == 0 || entry.l_addr > nearest.entry.l_addr))
      nearest = {place, entry};
    place = reinterpret_cast<uint64_t>(entry.l_next);
  }
  return nearest;
}

void ReadSegments(Listed& module) {
  const uint64_t bias = module.entry.l_addr;
  // An executable with fixed addresses has no bias that would lead to its header.
  uint64_t segments = getauxval(AT_PHDR), count = getauxval(AT_PHNUM);
  if (bias != 0) {
    const auto header = ReadOnce<ElfW(Ehdr)>(bias);
    segments = bias + header.e_phoff;
    count = std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 ? header.e_phnum : 0;
  }
  module.begin = UINT64_MAX;
  for (uint64_t i = 0; i < count; ++i) {
    const auto segment = ReadOnce<ElfW(Phdr)>(segments + i * sizeof(ElfW(Phdr)));
    if (segment.p_type == PT_GNU_EH_FRAME) module.frame_index = bias + segment.p_vaddr;
    if (segment.p_type != PT_LOAD) continue;
    module.begin = std::min(module.begin, bias + segment.p_vaddr);
    module.end = std::max(module.end, bias + segment.p_vaddr + segment.p_memsz);
  }
}

}  // namespace

std::optional<Module> FindInLoaderList(uint64_t address) {
  const auto holds = [&](const Listed& one) { return one.begin <= address && address < one.end; };
  auto* module = std::ranges::find_if(
      recent, [&](const Listed& known) { return holds(known) && IsStillLoaded(known); });
  if (module == recent.end()) {
    Listed nearest = Nearest(address);
    if (nearest.place != 0) ReadSegments(nearest);
    if (!holds(nearest)) return std::nullopt;
    module = &(recent[found_so_far++ % recent.size()] = nearest);
  }
  return Module{module->entry.l_name, module->entry.l_addr,
                reinterpret_cast<const uint8_t*>(module->frame_index)};
}

}  // namespace wg::probe::stacks
