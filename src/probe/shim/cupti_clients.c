// Wraps the calls with which a program becomes a client of CUPTI. CUPTI takes one client, and does
// not tell it of others. The probe calls CUPTI through its handle, past these wrappers.
#include <dlfcn.h>
#include <stddef.h>

#include "shim.h"

enum { kNotInitialized = 15, kMultipleSubscribers = 39 };  // CUptiResult

WARPGLASS_SHIM_EXPORT WarpglassHook warpglass_cupti_hook;

static void* FindIn(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == NULL) return NULL;
  void* function = dlsym(handle, name);
  dlclose(handle);
  return function;
}

// Calls the function that `caller` would have reached without us. Python loads libraries into
// scopes of their own, where RTLD_NEXT does not look. Each of the functions takes up to four
// pointers.
static int Forward(const char* name, const void* caller, void* a, void* b, void* c, void* d) {
  int (*function)(void*, void*, void*, void*) = dlsym(RTLD_NEXT, name);
  Dl_info origin;
  if (function == NULL && dladdr(caller, &origin) != 0) function = FindIn(origin.dli_fname, name);
  if (function == NULL) function = FindIn("libcupti.so.13", name);
  if (function == NULL) function = FindIn("libcupti.so.12", name);
  dlerror();
  return function != NULL ? function(a, b, c, d) : kNotInitialized;
}

static int Subscribed(int result) {
  if (result == kMultipleSubscribers && warpglass_cupti_hook != NULL) {
    warpglass_cupti_hook(kWarpglassSubscriberRefused);
  }
  return result;
}

WARPGLASS_SHIM_EXPORT int cuptiSubscribe(void* subscriber, void* callback, void* data) {
  return Subscribed(
      Forward(__func__, __builtin_return_address(0), subscriber, callback, data, NULL));
}

WARPGLASS_SHIM_EXPORT int cuptiSubscribe_v2(void* subscriber, void* callback, void* data,
                                            void* parameters) {
  return Subscribed(
      Forward(__func__, __builtin_return_address(0), subscriber, callback, data, parameters));
}

WARPGLASS_SHIM_EXPORT int cuptiActivityRegisterCallbacks(void* request, void* complete) {
  if (warpglass_cupti_hook != NULL) warpglass_cupti_hook(kWarpglassBuffersWanted);
  return Forward(__func__, __builtin_return_address(0), request, complete, NULL, NULL);
}
