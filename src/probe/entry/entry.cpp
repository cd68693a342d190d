// libwarpglass_probe.so: the library that CUDA, OpenCL, NVTX and the SDK are told to load. It loads
// the probe proper, libwarpglass_core.so, and passes their calls on.
//
// It exists because a statically linked program can call dlopen too. A library that needs libc then
// brings a second one into the process, which has no thread-local storage, knows of neither the
// program's threads nor its forks, and may crash as it loads if its version differs. So this file
// links nothing, not even libc, and loads the core only where that is safe.
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <array>
#include <cstdint>
#include <span>

#include "probe/entry/unrecorded.h"
#include "warpglass/detail/probe_table.h"

// Null in a statically linked program, which exports no symbols.
#pragma weak dladdr
#pragma weak dlerror
#pragma weak dlopen
#pragma weak dlsym
#pragma weak getauxval

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the runtime's name.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __msan_init();

#define EXPORT extern "C" [[gnu::visibility("default")]]

namespace wg::probe::entry {
namespace {

using enum wire::Attachment;

void* core = nullptr;
wire::Attachment why_no_core = kCoreNotLoaded;

// getauxval alone proves nothing: a static program may have loaded a libc for another library.
bool IsDynamicallyLinked() {
  if (&getauxval == nullptr) return false;
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR));
  for (const ElfW(Phdr) & segment : std::span(segments, getauxval(AT_PHNUM))) {
    if (segment.p_type == PT_INTERP) return true;
  }
  return false;
}

// Returns the end of the copy, which is terminated, and cut if it would pass `limit`.
char* CopyText(const char* text, char* to, const char* limit) {
  while (*text != '\0' && to + 1 < limit) *to++ = *text++;
  *to = '\0';
  return to;
}

// From the folder of this library. Null for a failure.
void* LoadCore() {
  static std::array<char, 4096> path;  // Not on the stack, of which the thread may have little.
  Dl_info self;
  if (dladdr(static_cast<void*>(&core), &self) == 0) return nullptr;
  char* name = CopyText(self.dli_fname, path.begin(), path.end());
  while (name != path.begin() && name[-1] != '/') --name;
  CopyText(WARPGLASS_CORE_NAME, name, path.end());
  void* library = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) dlerror();  // The program might take the error for one of its own.
  return library;
}

template <class Result, class... Arguments>
Result CallCore(const char* name, Result without_core, Arguments... arguments) {
  if (core == nullptr) return without_core;
  if (void* function = dlsym(core, name)) {
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }
  dlerror();
  return without_core;
}

void Refuse(warpglass_result* result) {
  const char* reason = "The probe cannot load " WARPGLASS_CORE_NAME
                       ". Check that Warpglass is fully installed, and `ulimit -v`.";
  if (why_no_core == kStatic) {
    reason = "A statically linked program cannot be recorded. Link it without -static.";
  } else if (why_no_core == kMemorySanitizer) {
    reason = "A program with MemorySanitizer cannot be recorded. Build it without.";
  }
  result->status = WARPGLASS_FAILED;
  CopyText(reason, result->message, result->message + sizeof(result->message));
}

}  // namespace

// The SDK's functions: these until the core's take their place.
extern "C" {
[[gnu::visibility("default")]] constinit warpglass_probe_table warpglass_probe_table_v1 = {
    .size = sizeof(warpglass_probe_table),
    .push = [](const char*) {},
    .pop = [] {},
    .mark = [](const char*) {},
    .counter = [](const char*, double) {},
    .name_thread = [](const char*) {},
    .start_capture = [] {},
    .stop_capture = [] {},
    .start = [](const char*, const char*, const char* const*, int,
                warpglass_result* result) { Refuse(result); },
    .stop = Refuse,
};
}

// glibc passes these arguments to every constructor.
[[gnu::constructor]] static void Load(int /*argc*/, char** /*argv*/, char** environment) {
  if (!IsDynamicallyLinked()) {
    why_no_core = kStatic;
  } else if (&__msan_init != nullptr) {
    why_no_core = kMemorySanitizer;  // It needs every library in the process to be built with it.
  } else {
    core = LoadCore();
  }
  if (core == nullptr) return ReportUnrecorded(environment, why_no_core);
  warpglass_probe_table_v1 =
      *static_cast<const warpglass_probe_table*>(dlsym(core, WARPGLASS_PROBE_TABLE_SYMBOL));
}

EXPORT int InitializeInjection() { return CallCore(__func__, 1); }
EXPORT int InitializeInjectionNvtx2(void* get_table) { return CallCore(__func__, 0, get_table); }
EXPORT int InitializeInjectionNvtxExtension(void* module) { return CallCore(__func__, 0, module); }

// For `trace --pid`.
EXPORT int warpglass_visit(const char* request) { return CallCore(__func__, 0, request); }

// For the shim. The program keeps the function that it found, unless the core has another.
EXPORT void* warpglass_route_cupti(const char* name, void* found, const void* caller) {
  return CallCore(__func__, found, name, found, caller);
}

constexpr int kClInvalidOperation = -59;  // The OpenCL loader then goes on without the layer.

EXPORT int clGetLayerInfo(uint32_t name, size_t size, void* value, size_t* size_returned) {
  return CallCore(__func__, kClInvalidOperation, name, size, value, size_returned);
}

EXPORT int clInitLayer(uint32_t count, const void* next, uint32_t* count_returned, void* layer) {
  return CallCore(__func__, kClInvalidOperation, count, next, count_returned, layer);
}

}  // namespace wg::probe::entry
