// Tells the probe before the program begins to make a CUDA graph. CUPTI has to be attached by then,
// or the graph's kernels have no lines, and those in its loops and branches are never reported. The
// CUDA runtime looks all the driver's functions up by name, and is given wrappers of these few.
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>

#include "lookups.h"
#include "shim.h"

WARPGLASS_SHIM_EXPORT WarpglassHook warpglass_graph_hook;

// Each wrapped function takes up to six integers or pointers.
typedef int (*DriverFunction)(void*, void*, void*, void*, void*, void*);

// A name may stand for several functions, by its version and its kind of default stream.
enum { kSlots = 16 };
static _Atomic DriverFunction wrapped[kSlots];
static _Atomic int is_lookup[kSlots];

static int Call(int slot, void* a, void* b, void* c, void* d, void* e, void* f) {
  if (!is_lookup[slot]) {
    if (warpglass_graph_hook != NULL) warpglass_graph_hook(0);
    return wrapped[slot](a, b, c, d, e, f);
  }
  // cuGetProcAddress(name, &function, ...)
  const int result = wrapped[slot](a, b, c, d, e, f);
  if (result == 0 && a != NULL && b != NULL) *(void**)b = WrapGraphMaker(a, *(void**)b);
  return result;
}

// clang-format off
#define EACH_SLOT(X) \
  X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE(slot) \
  static int Wrapper##slot(void* a, void* b, void* c, void* d, void* e, void* f) { \
    return Call(slot, a, b, c, d, e, f); \
  }
#define LIST(slot) Wrapper##slot,
// clang-format on
EACH_SLOT(DEFINE)
static const DriverFunction kWrappers[kSlots] = {EACH_SLOT(LIST)};

int MayMakeGraphs(const char* name) {
  return (StartsWith(name, "cuGetProcAddress") || StartsWith(name, "cuStreamBeginCapture") ||
          StartsWith(name, "cuGraphCreate")) &&
         getenv(WARPGLASS_WATCH_GRAPHS_VARIABLE) != NULL;
}

void* WrapGraphMaker(const char* name, void* found) {
  if (found == NULL || !MayMakeGraphs(name)) return found;
  for (int slot = 0; slot < kSlots; ++slot) {
    DriverFunction known = NULL;
    if (found == kWrappers[slot]) break;
    if (atomic_compare_exchange_strong(&wrapped[slot], &known, found) || known == found) {
      is_lookup[slot] = StartsWith(name, "cuGetProcAddress");
      return kWrappers[slot];
    }
  }
  return found;
}
