// The shim is preloaded, which the probe cannot be, and tells it when the process is about to end
// without running exit handlers. The probe finds the hook by this name and sets it.
#pragma once

#define WARPGLASS_LEAVE_HOOK_NAME "warpglass_leave_hook"

enum { kWarpglassExit, kWarpglassExec, kWarpglassExecFailed };

typedef void (*WarpglassLeaveHook)(int how);
