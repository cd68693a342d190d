#include "probe/cuda/guest/routing.h"

#include <algorithm>
#include <atomic>

#include "os/elf_image.h"
#include "os/mapped_file.h"
#include "probe/cuda/guest/activity.h"
#include "probe/cuda/guest/callbacks.h"
#include "probe/guard.h"

namespace wg::probe::cuda::guest {
namespace {

std::atomic<const nvidia::Cupti*> shared;
std::atomic<bool> brought_other;

// These start nothing, and the guest may expect the answers of its own copy.
constexpr std::array<std::string_view, 4> kUnrouted = {
    "cuptiGetVersion", "cuptiGetResultString", "cuptiGetErrorMessage", "cuptiGetCallbackName"};

void* StandInFor(std::string_view name) {
  for (const auto functions : {CallbackStandIns(), ActivityStandIns(), EngineStandIns()}) {
    const auto found = std::ranges::find(functions, name, &StandIn::name);
    if (found != functions.end()) return found->function;
  }
  return nullptr;
}

void* Route(const char* name, void* found, const void* caller) {
  static const std::string probe = os::LibraryAt(&shared);
  const std::string library = os::LibraryAt(found);
  if (os::LibraryAt(caller) == probe || library == probe || std::ranges::count(kUnrouted, name)) {
    return found;
  }
  const nvidia::Cupti* cupti = shared;
  if (cupti == nullptr || cupti->library.path() != library) {
    std::string error;
    const auto own = nvidia::Cupti::Load(library, error);
    if (!own || (cupti == nullptr && own->cuda_major < 12)) return found;
    if (cupti == nullptr) shared.compare_exchange_strong(cupti, new nvidia::Cupti(*own));
    cupti = shared;
    if (cupti->library.path() != library) brought_other = true;
  }
  void (*function)() = nullptr;
  if (!cupti->library.Bind(name, function)) return found;
  void* stand_in = StandInFor(name);
  return stand_in != nullptr ? stand_in : reinterpret_cast<void*>(function);
}

}  // namespace

const nvidia::Cupti* SharedCupti() { return shared; }
bool BroughtOtherCupti() { return brought_other; }

nvidia::Cupti Share(const nvidia::Cupti& cupti) {
  shared = new nvidia::Cupti(cupti);
  // For the ways past the shim: dlvsym, RTLD_DEEPBIND, or no preloading at all.
  for (const auto functions : {CallbackStandIns(), ActivityStandIns()}) {
    for (const StandIn& each : functions) {
      cupti.library.Redirect(std::string(each.name).c_str(), each.function);
    }
  }
  nvidia::Cupti for_probe = cupti;
  for_probe.EnableCallback = EnableProbeCallback;
  return for_probe;
}

void RouteBoundCalls() {
  for (const std::string& path : os::LoadedLibraries()) {
    const auto library = os::Library::Load(path);
    if (!library || !library->Needs(SharedCupti()->library.soname())) continue;
    library->Rebind(StandInFor);
  }
}

bool HasStaticCupti() {
  try {
    const os::File executable = os::File::OpenForReading("/proc/self/exe");
    const size_t size = executable.Size();
    const auto bytes = os::MapForReading(executable, 0, size);
    return os::ElfImage({bytes.get(), size}).Defines("cuptiActivityEnable");
  } catch (const Error&) {
    return false;  // It may be run, but not read.
  }
}

}  // namespace wg::probe::cuda::guest

// A WarpglassCuptiRoute.
extern "C" __attribute__((visibility("default"))) void* warpglass_route_cupti(const char* name,
                                                                              void* found,
                                                                              const void* caller) {
  wg::probe::Guarded([&] { found = wg::probe::cuda::guest::Route(name, found, caller); });
  return found;
}
