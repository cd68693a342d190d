// The shim is preloaded, which the probe cannot be, so it can wrap functions that the program
// calls. It tells the probe of them through hooks, which the probe finds by name and sets.
#pragma once

#define WARPGLASS_SHIM_EXPORT __attribute__((visibility("default")))

typedef void (*WarpglassHook)(int event);

// The process is about to end without running its exit handlers, or did not after all.
#define WARPGLASS_LEAVE_HOOK_NAME "warpglass_leave_hook"
enum { kWarpglassExit, kWarpglassExec, kWarpglassExecFailed };

// The probe's function that says what `caller` is to get in place of CUPTI's function `found`.
#define WARPGLASS_CUPTI_ROUTE_NAME "warpglass_route_cupti"
typedef void* (*WarpglassCuptiRoute)(const char* name, void* found, const void* caller);

// The program is about to begin a CUDA graph. This is seen only if the variable is set.
#define WARPGLASS_GRAPH_HOOK_NAME "warpglass_graph_hook"
#define WARPGLASS_WATCH_GRAPHS_VARIABLE "WARPGLASS_WATCH_GRAPHS"

// The end of the path of the library whose functions it gets.
#define WARPGLASS_CORE_FILE "/libwarpglass_core.so"

// The program is in dlclose.
#define WARPGLASS_UNLOAD_HOOK_NAME "warpglass_unload_hook"
enum { kWarpglassUnloadBegins, kWarpglassUnloadEnded };
