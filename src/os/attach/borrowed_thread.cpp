#include "os/attach/borrowed_thread.h"

#include <sys/syscall.h>

#include <csignal>

#include "os/attach/refusals.h"
#include "os/attach/system_calls.h"
#include "os/clock.h"

namespace wg::os {
namespace {

constexpr int64_t kCallTimeoutNs = 30 * kSecondNs;

constexpr uint64_t SignalBit(int signal) { return 1ULL << (signal - 1); }

// The program's handlers must not run inside dlopen, so signals wait until the thread is back. But
// a fault whose signal is blocked is fatal, and setuid() holds a lock of glibc's until every thread
// has handled signal 33.
constexpr uint64_t kHeldSignals =
    ~(SignalBit(SIGSEGV) | SignalBit(SIGBUS) | SignalBit(SIGILL) | SignalBit(SIGFPE) |
      SignalBit(SIGTRAP) | SignalBit(SIGSYS) | SignalBit(33));

std::string BytesOf(uint64_t word) { return {reinterpret_cast<const char*>(&word), sizeof(word)}; }

// What is to be written to a stack. It grows downwards, as the stack does.
class StackImage {
 public:
  explicit StackImage(uint64_t top) : bottom_(top) {}

  // Returns the address, which leaves `remainder` when divided by `alignment`.
  uint64_t Push(std::string_view content, uint64_t alignment = 1, uint64_t remainder = 0) {
    const uint64_t address =
        (bottom_ - content.size() - remainder) / alignment * alignment + remainder;
    bytes_.insert(0, bottom_ - address, '\0');
    bytes_.replace(0, content.size(), content);
    return bottom_ = address;
  }
  uint64_t bottom() const { return bottom_; }
  const std::string& bytes() const { return bytes_; }

 private:
  uint64_t bottom_;
  std::string bytes_;
};

}  // namespace

BorrowedThread::BorrowedThread(const TargetProcess& target, StoppedThread stopped,
                               const std::vector<std::string_view>& texts)
    : target_(target),
      stopped_(std::move(stopped)),
      thread_(*stopped_.thread),
      vector_state_(thread_.VectorState()),
      blocked_signals_(thread_.BlockedSignals()) {
  // Thread-local variables such as errno lie a little below the thread pointer.
  const auto errno_offset = target.memory.Read<int64_t>(target.glibc.errno_offset);
  errno_address_ = cpu::PositionOf(stopped_.registers).thread_pointer + errno_offset;
  errno_bytes_ = target.memory.Read(errno_address_, sizeof(int));
  if (errno_offset >= 0 || errno_bytes_.size() != sizeof(int)) {
    throw CannotAttach(target.pid, "its errno is not where glibc keeps it");
  }
  WriteFrames(texts);
}

void BorrowedThread::WriteFrames(const std::vector<std::string_view>& texts) {
  const GlibcAddresses& glibc = target_.glibc;
  const cpu::GeneralRegisters& registers = stopped_.registers;
  const uint64_t entry = cpu::kCalls.entry_alignment;
  StackImage stack(cpu::PositionOf(registers).sp - cpu::kCalls.red_zone_bytes);

  const uint64_t zeros = stack.Push(BytesOf(0), sizeof(uint64_t));
  marker_address_ = stack.Push(BytesOf(CallMarkerAt(zeros - sizeof(uint64_t))));
  const std::string& e = errno_bytes_;
  const uint64_t swapped_errno = stack.Push(std::string{e[1], e[0], e[3], e[2]});
  for (const std::string_view text : texts) {
    text_addresses_.push_back(stack.Push(std::string(text) + '\0'));
  }
  const uint64_t vectors = stack.Push(cpu::VectorStateForFrame(vector_state_), 64);

  // The frames are pushed last to first. Each but the last starts a function that returns into the
  // next.
  const cpu::GeneralRegisters resumed =
      stopped_.system_call < 0 ? registers
                               : cpu::RepeatingSystemCall(registers, stopped_.system_call);
  stack.Push(cpu::SignalFrame(glibc.signal_return, resumed, blocked_signals_, vectors), 16, entry);
  const auto push_copy = [&](uint64_t from, uint64_t to, uint64_t bytes, uint64_t remainder) {
    const auto copying =
        cpu::EnteringFunction(registers, glibc.swab, stack.bottom(), {from, to, bytes});
    stack.Push(cpu::SignalFrame(glibc.signal_return, copying, blocked_signals_ | kHeldSignals, 0),
               16, remainder);
  };
  push_copy(zeros, marker_address_, sizeof(uint64_t), entry);
  push_copy(swapped_errno, errno_address_, sizeof(int), (entry + sizeof(uint64_t)) % 16);
  call_sp_ = stack.Push(BytesOf(glibc.keep_result));
  Write(stack.bottom(), stack.bytes());
}

uint32_t BorrowedThread::Call(std::string_view name, uint64_t function, uint64_t first,
                              uint64_t second) {
  const int64_t deadline_ns = NowNs() + kCallTimeoutNs;
  const auto wait = [&] {
    if (const auto stop = thread_.WaitForStop(deadline_ns)) return *stop;
    throw CannotAttach(
        target_.pid,
        fmt::format("its thread {} has not returned from {} in {} s, and is left to finish",
                    thread_.id(), name, kCallTimeoutNs / kSecondNs));
  };

  // The registers come first: from then on, the frames undo the other two changes.
  thread_.SetRegisters(
      cpu::EnteringFunction(stopped_.registers, function, call_sp_, {first, second}));
  thread_.SetBlockedSignals(blocked_signals_ | kHeldSignals);
  thread_.SetVectorState(cpu::WithDefaultFloatingPoint(vector_state_));

  // The call is over at the rt_sigreturn that follows when both return addresses are popped.
  cpu::GeneralRegisters returned;
  for (;;) {
    thread_.ResumeUntilSystemCall();
    if (wait() != TracedThread::Stop::kSystemCall) continue;
    returned = thread_.Registers();
    const cpu::ThreadPosition at = cpu::PositionOf(returned);
    if (at.call.number == SYS_rt_sigreturn && at.sp == call_sp_ + 2 * sizeof(uint64_t)) break;
    restart_block_lost_ |= OverwritesRestartBlock(at.call);
  }

  // Put that off: make a harmless call in its place, and stop in front of the stub again. This is
  // the same kind of stop as the thread was borrowed in, after which the kernel restarts calls.
  thread_.SetRegisters(cpu::ReplacingSystemCall(returned, SYS_getpid, target_.glibc.signal_return));
  thread_.Interrupt();
  thread_.Resume();
  if (wait() == TracedThread::Stop::kSignal) {
    throw CannotAttach(target_.pid, "it got a signal where the kernel should have stopped it");
  }
  return cpu::KeptResult(returned, target_.glibc.keep_result_code);
}

void BorrowedThread::GiveBack() {
  cpu::GeneralRegisters registers = stopped_.registers;
  if (restart_block_lost_ && stopped_.system_call >= 0 &&
      cpu::PositionOf(registers).call.result == kRestartFromBlock) {
    registers = cpu::LeavingSystemCall(registers, stopped_.system_call, kRestartUnlessHandled);
  }
  Write(errno_address_, errno_bytes_);
  Write(marker_address_, BytesOf(0));
  thread_.SetVectorState(vector_state_);
  thread_.SetBlockedSignals(blocked_signals_);
  // The registers come last: until then, the frames would complete the rest.
  thread_.SetRegisters(registers);
}

void BorrowedThread::Write(uint64_t address, std::string_view bytes) const {
  if (!target_.memory.Write(address, bytes)) {
    throw CannotAttach(target_.pid, "its memory cannot be written");
  }
}

}  // namespace wg::os
