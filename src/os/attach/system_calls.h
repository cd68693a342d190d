// Which system calls a thread can be taken out of, and how it goes back into them.
#pragma once

#include <string_view>

#include "os/attach/process_memory.h"
#include "os/cpu/call_frames.h"

namespace wg::os {

// The kernel's results for a call that it will restart. A program never sees them.
inline constexpr long kRestartIfHandlerAgrees = -512;  // ERESTARTSYS
inline constexpr long kRestartUnlessHandled = -514;    // ERESTARTNOHAND
// ERESTART_RESTARTBLOCK. The kernel has noted the call's deadline in the thread's "restart block",
// and goes on with restart_syscall.
inline constexpr long kRestartFromBlock = -516;

enum class WaitKind {
  // It may be inside malloc or the loader, or interrupting it would show, as in a short write.
  kUnsafe,
  kRestarts,
  // Interrupting it gives EINTR, which the tracer has to turn into a restart. Its timeout then
  // begins anew.
  kNeedsRepair,
};
// For a thread that is blocked in `call`.
WaitKind KindOfWait(const cpu::SystemCallState& call);

// Whether `call` has failed with EINTR, and has done nothing that forbids making it again.
bool FailedOnlyForInterruption(const cpu::SystemCallState& call);
bool WillRestart(const cpu::SystemCallState& call);
// Whether, after `call`, the restart block no longer holds what it held before.
bool OverwritesRestartBlock(const cpu::SystemCallState& call);

// The number of the call that the program made, also if the kernel has since gone on with
// restart_syscall. -1 if that cannot be told. `wait_channel` names the kernel function that the
// thread slept in.
long OriginalSystemCall(const ProcessMemory& memory, const cpu::ThreadPosition& position,
                        std::string_view wait_channel);

}  // namespace wg::os
