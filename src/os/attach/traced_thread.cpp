#include "os/attach/traced_thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "os/attach/refusals.h"
#include "os/clock.h"

namespace wg::os {
namespace {

constexpr int kSystemCallStop = SIGTRAP | 0x80;
constexpr size_t kMostVectorStateBytes = 32 << 10;

long Ptrace(int request, pid_t thread, uintptr_t address, const void* data) {
  return syscall(SYS_ptrace, request, thread, address, data);
}

const void* AsData(uintptr_t number) { return reinterpret_cast<const void*>(number); }

}  // namespace

TracedThread::~TracedThread() {
  if (seized_) Ptrace(PTRACE_DETACH, thread_, 0, AsData(signal_));
}

int TracedThread::Seize() {
  // Without this option, a thread that is let go in a system call stop gets a fatal SIGTRAP.
  seized_ = Ptrace(PTRACE_SEIZE, thread_, 0, AsData(PTRACE_O_TRACESYSGOOD)) == 0;
  return seized_ ? 0 : errno;
}

void TracedThread::Interrupt() { Request(PTRACE_INTERRUPT, 0, nullptr); }

std::optional<TracedThread::Stop> TracedThread::WaitForStop(int64_t deadline_ns) {
  // waitid has no timeout, so we poll, less often as time goes by.
  const int64_t start_ns = NowNs();
  siginfo_t info{};
  for (;;) {
    // WNOWAIT leaves the signal of a stop with the thread, which thus still gets it if we die. It
    // also leaves an exit status for the parent.
    if (waitid(P_PID, thread_, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) {
      throw ThreadEnded{};
    }
    if (info.si_pid != 0) break;
    const int64_t now_ns = NowNs();
    // The end of a main thread is not reported while other threads remain.
    if (now_ns - start_ns > 10 * kMillisecondNs && StatusFields(thread_).Ended()) {
      throw ThreadEnded{};
    }
    if (now_ns > deadline_ns) return std::nullopt;
    SleepNs(std::clamp<int64_t>((now_ns - start_ns) / 4, 10'000, kMillisecondNs));
  }
  if (info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED) throw ThreadEnded{};

  const int signal = info.si_status & 0xff;
  if (info.si_status >> 8 == PTRACE_EVENT_STOP) {
    stop_ = signal == SIGTRAP ? Stop::kInterrupt : Stop::kJobControl;
  } else {
    stop_ = signal == kSystemCallStop ? Stop::kSystemCall : Stop::kSignal;
  }
  signal_ = stop_ == Stop::kSignal ? signal : 0;
  return stop_;
}

void TracedThread::Resume() { Request(PTRACE_CONT, 0, AsData(signal_)); }

void TracedThread::ResumeUntilSystemCall() {
  Request(stop_ == Stop::kJobControl ? PTRACE_LISTEN : PTRACE_SYSCALL, 0, AsData(signal_));
}

cpu::GeneralRegisters TracedThread::Registers() const {
  cpu::GeneralRegisters registers{};
  iovec place{&registers, sizeof(registers)};
  Request(PTRACE_GETREGSET, NT_PRSTATUS, &place);
  if (place.iov_len != sizeof(registers)) throw CannotAttach(pid_, "it runs 32-bit code");
  return registers;
}

void TracedThread::SetRegisters(const cpu::GeneralRegisters& registers) {
  cpu::GeneralRegisters copy = registers;
  iovec place{&copy, sizeof(copy)};
  Request(PTRACE_SETREGSET, NT_PRSTATUS, &place);
}

std::string TracedThread::VectorState() const {
  std::string state(kMostVectorStateBytes, '\0');
  iovec place{state.data(), state.size()};
  Request(PTRACE_GETREGSET, cpu::kCalls.vector_register_set, &place);
  state.resize(place.iov_len);
  return state;
}

void TracedThread::SetVectorState(std::string state) {
  iovec place{state.data(), state.size()};
  Request(PTRACE_SETREGSET, cpu::kCalls.vector_register_set, &place);
}

uint64_t TracedThread::BlockedSignals() const {
  uint64_t signals = 0;
  Request(PTRACE_GETSIGMASK, sizeof(signals), &signals);
  return signals;
}

void TracedThread::SetBlockedSignals(uint64_t signals) {
  Request(PTRACE_SETSIGMASK, sizeof(signals), &signals);
}

void TracedThread::Request(int request, uintptr_t address, const void* data) const {
  if (Ptrace(request, thread_, address, data) == 0) return;
  if (errno == ESRCH) throw ThreadEnded{};
  throw CannotAttach(pid_,
                     fmt::format("ptrace request {:#x} failed: {}", request, SystemMessage(errno)));
}

}  // namespace wg::os
