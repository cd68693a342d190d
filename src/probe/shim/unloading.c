// Wraps dlclose, after which the probe's knowledge of an address may be stale.
#include <dlfcn.h>
#include <stddef.h>

#include "shim.h"

WARPGLASS_SHIM_EXPORT WarpglassHook warpglass_unload_hook;

WARPGLASS_SHIM_EXPORT int dlclose(void* handle) {
  static __typeof__(dlclose)* _Atomic next;
  if (next == NULL) next = dlsym(RTLD_NEXT, "dlclose");
  const WarpglassHook hook = warpglass_unload_hook;
  if (hook != NULL) hook(kWarpglassUnloadBegins);
  const int result = next(handle);
  if (hook != NULL) hook(kWarpglassUnloadEnded);
  return result;
}
