// Whether a stopped thread can call dlopen. That takes locks of malloc and of the loader, so a
// thread that may hold one would deadlock or corrupt what it was changing.
#pragma once

#include <string>

#include "os/attach/borrowed_thread.h"
#include "os/attach/target_process.h"

namespace wg::os {

inline constexpr std::string_view kInUnsafeWait =
    "waits for a lock, or in a system call that cannot be resumed";

// Empty if it can. Else it completes "the thread ...". `library` is the path of the one to load.
std::string_view WhyUnsafe(const TargetProcess& target, const StoppedThread& stopped,
                           const std::string& library);

}  // namespace wg::os
