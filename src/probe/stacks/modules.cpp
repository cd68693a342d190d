#include "probe/stacks/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <atomic>
#include <filesystem>

#include "os/clock.h"
#include "os/library.h"
#include "probe/shim/shim.h"

namespace wg::probe::stacks {
namespace {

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
  dl_find_object found{};
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return std::nullopt;
  return Module{found.dlfo_link_map->l_name, found.dlfo_link_map->l_addr,
                static_cast<const uint8_t*>(found.dlfo_eh_frame)};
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
