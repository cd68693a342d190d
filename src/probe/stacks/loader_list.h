// Finds a module where glibc is older than 2.35 and has no _dl_find_object. dl_iterate_phdr would
// take the loader's lock, so this follows the list that the loader keeps for debuggers. Another
// thread may be changing it, so every read is checked.
#pragma once

#include "probe/stacks/modules.h"

namespace wg::probe::stacks {

std::optional<Module> FindInLoaderList(uint64_t address);

}  // namespace wg::probe::stacks
