// The limits that `ulimit` sets. They were chosen for the user's command, which gets them as they
// were, and often leave too little for a recorder.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace wg::os {

using Resource = decltype(RLIMIT_AS);

// The soft limit of that process, or of this one. The largest number if there is none.
uint64_t SoftLimit(Resource resource, pid_t pid = 0);

// As far as any user may. Returns the limit as it was.
rlimit RaiseLimit(Resource resource);
// Raises this process's limits on files and memory as far as any user may. A write past
// the limit on a file's size then fails, where it would have ended the process.
void RaiseOwnLimits();
// Undoes that, before the command is run.
void RestoreInheritedLimits();

// How many more descriptors this process can open, counting no further than `enough`.
int FreeDescriptors(int enough);
bool CanMap(size_t bytes);

// The stack that our code may count on in any thread.
inline constexpr size_t kStackBytes = 8 << 20;

// Runs `body`, which must not throw, on this thread with kStackBytes of stack whatever `ulimit -s`
// says. Threads that are started later get as much.
void RunWithFullStack(const std::function<void()>& body);

}  // namespace wg::os
