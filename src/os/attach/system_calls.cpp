#include "os/attach/system_calls.h"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cerrno>

namespace wg::os {
namespace {

// Newer processors lack the oldest calls. No call has a negative number.
#ifdef SYS_poll
constexpr long kPoll = SYS_poll, kSelect = SYS_select, kPause = SYS_pause;
constexpr long kEpollWait = SYS_epoll_wait;
#else
constexpr long kPoll = -2, kSelect = -3, kPause = -4, kEpollWait = -5;
#endif
constexpr long kEpollPwait2 = 441;  // glibc 2.28's headers lack it.

// glibc's locks, those of malloc and the loader among them, wait while their word holds this.
constexpr uint32_t kContendedLock = 2;

WaitKind KindOfFutexWait(const cpu::SystemCallState& call) {
  const int operation = static_cast<int>(call.arguments[1]) & FUTEX_CMD_MASK;
  const bool is_lock = static_cast<uint32_t>(call.arguments[2]) == kContendedLock;
  return operation == FUTEX_WAIT_BITSET || (operation == FUTEX_WAIT && !is_lock)
             ? WaitKind::kRestarts
             : WaitKind::kUnsafe;
}

}  // namespace

WaitKind KindOfWait(const cpu::SystemCallState& call) {
  const auto unless = [](bool unsafe, WaitKind kind) { return unsafe ? WaitKind::kUnsafe : kind; };
  switch (call.number) {
    case kPoll:
    case kSelect:
    case kPause:
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_restart_syscall: return WaitKind::kRestarts;
    case SYS_futex: return KindOfFutexWait(call);
    // With MSG_WAITALL, it would return what it has so far.
    case SYS_recvfrom: return unless((call.arguments[3] & MSG_WAITALL) != 0, WaitKind::kRestarts);
    case SYS_recvmsg: return unless((call.arguments[2] & MSG_WAITALL) != 0, WaitKind::kRestarts);
    // These can change the signal mask while they wait. Older kernels then do not tell a tracer the
    // mask to go back to.
    case SYS_ppoll: return unless(call.arguments[3] != 0, WaitKind::kRestarts);
    case SYS_pselect6: return unless(call.arguments[5] != 0, WaitKind::kRestarts);
    case SYS_epoll_pwait:
    case kEpollPwait2: return unless(call.arguments[4] != 0, WaitKind::kNeedsRepair);
    case kEpollWait:
    case SYS_rt_sigtimedwait: return WaitKind::kNeedsRepair;
    default: return WaitKind::kUnsafe;
  }
}

bool FailedOnlyForInterruption(const cpu::SystemCallState& call) {
  if (call.result != -EINTR) return false;
  // signal(7) lists these. Those for sockets fail so only if the socket has a timeout.
  switch (call.number) {
    case kEpollWait:
    case SYS_epoll_pwait:
    case kEpollPwait2:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_io_getevents:
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg: return true;
    default: return false;
  }
}

bool WillRestart(const cpu::SystemCallState& call) {
  return call.number >= 0 &&
         (call.result == kRestartIfHandlerAgrees || call.result == kRestartUnlessHandled ||
          call.result == kRestartFromBlock);
}

bool OverwritesRestartBlock(const cpu::SystemCallState& call) {
  return call.number == SYS_nanosleep || call.number == SYS_clock_nanosleep ||
         call.number == SYS_rt_sigreturn || call.result == kRestartFromBlock;
}

long OriginalSystemCall(const ProcessMemory& memory, const cpu::ThreadPosition& position,
                        std::string_view wait_channel) {
  if (position.call.number != SYS_restart_syscall) return position.call.number;
  // Only these use the restart block. Their arguments are still in the registers.
  constexpr std::array<long, 4> kCandidates{kPoll, SYS_futex, SYS_nanosleep, SYS_clock_nanosleep};
  constexpr size_t kCodeBytes = 16;
  const long loaded =
      cpu::SystemCallLoadedBy(memory.Read(position.pc - kCodeBytes, kCodeBytes), kCandidates);
  if (loaded >= 0) return loaded;

  // syscall(), and glibc since 2.41, make many calls from one instruction.
  const auto slept_in = [&](std::string_view word) {
    return wait_channel.find(word) != std::string_view::npos;
  };
  if (slept_in("poll")) return kPoll;
  if (slept_in("futex")) return SYS_futex;
  if (!slept_in("nanosleep")) return -1;
  // The one begins with an address, and the other with the small number of a clock.
  return position.call.arguments[0] < 4096 ? SYS_clock_nanosleep : SYS_nanosleep;
}

}  // namespace wg::os
