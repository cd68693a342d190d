#include "probe/stacks/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <filesystem>

#include "os/clock.h"
#include "os/library.h"
#include "probe/shim/shim.h"
#include "probe/stacks/loader_list.h"

namespace wg::probe::stacks {
namespace {

// dl_find_object and _dl_find_object, which glibc has from 2.35 on.
struct FoundObject {
  uint64_t flags, begin, end;
  const link_map* entry;
  const uint8_t* frame_index;
  std::array<uint64_t, 7> reserved;
};
const auto find_object =
    reinterpret_cast<int (*)(uint64_t, FoundObject*)>(os::FindGlobalSymbol("_dl_find_object"));

std::atomic<uint64_t> epoch;
std::atomic<int> unloading;
std::atomic<bool> held;

void OnUnload(int event) {
  if (event == kWarpglassUnloadBegins) {
    ++unloading;
    while (held) os::SleepNs(20'000);
  } else {
    ++epoch;
    --unloading;
  }
}

}  // namespace

std::string Module::Path() const {
  if (*name == '/') return name;
  std::error_code failed;
  const auto path = std::filesystem::canonical(*name == '\0' ? "/proc/self/exe" : name, failed);
  return failed ? std::string(name) : path.string();
}

std::optional<Module> ModuleAt(uint64_t address) {
  if (find_object == nullptr) return FindInLoaderList(address);
  FoundObject found{};
  if (find_object(address, &found) != 0) return std::nullopt;
  return Module{found.entry->l_name, found.entry->l_addr, found.frame_index};
}

bool FollowUnloading() {
  void* hook = os::FindGlobalSymbol(WARPGLASS_UNLOAD_HOOK_NAME);
  if (hook == nullptr) return false;
  pthread_atfork(nullptr, nullptr, [] { held = false; });
  *static_cast<WarpglassHook*>(hook) = OnUnload;
  return true;
}

uint64_t ModulesEpoch() { return epoch.load(std::memory_order_relaxed); }

ModulesHeld::ModulesHeld() {
  held = true;
  held_ = unloading == 0;
  if (!held_) held = false;
}

ModulesHeld::~ModulesHeld() { held = false; }

}  // namespace wg::probe::stacks
