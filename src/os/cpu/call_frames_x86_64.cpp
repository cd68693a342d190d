// What call_frames.h declares, for x86-64. The kernel's side is in arch/x86/kernel/signal_64.c and
// arch/x86/kernel/fpu/signal.c.
#include "os/cpu/call_frames.h"

#if defined(__x86_64__)

#include <cpuid.h>
#include <elf.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace wg::os::cpu {
namespace {

using namespace std::string_view_literals;

// `xchg %eax, REGISTER; ret`, for each of kKeptIn.
constexpr std::array kKeepResultCodes{"\x95\xc3"sv, "\x97\xc3"sv, "\x96\xc3"sv, "\x93\xc3"sv,
                                      "\x92\xc3"sv};
constexpr std::array kKeptIn{&GeneralRegisters::rbp, &GeneralRegisters::rdi, &GeneralRegisters::rsi,
                             &GeneralRegisters::rbx, &GeneralRegisters::rdx};

constexpr uint64_t kNoSystemCall = UINT64_MAX;
constexpr uint64_t kSystemCallInstructionBytes = 2;
constexpr uint64_t kDirectionFlag = 1 << 10;
constexpr uint16_t kUserCodeSegment = 0x33;

// The kernel's rt_sigframe, without the siginfo at its end, which rt_sigreturn does not read.
struct KernelFrame {
  uint64_t return_address;
  uint64_t flags;
  uint64_t link;
  stack_t alternate_stack;
  mcontext_t context;
  uint64_t blocked_signals;
  uint64_t padding;
};
static_assert(sizeof(KernelFrame) == kSignalFrameBytes);
// UC_FP_XSTATE, UC_SIGCONTEXT_SS and UC_STRICT_RESTORE_SS.
constexpr uint64_t kFrameFlags = 7;

// Places in an XSAVE area.
constexpr size_t kSoftwareBytesAt = 464;
constexpr size_t kFeaturesInUseAt = 512;
constexpr unsigned kTileDataFeature = 18;  // AMX's 8 kB of registers.

template <class Value>
Value Load(std::string_view bytes, size_t offset) {
  Value value{};
  if (offset + sizeof(value) <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof(value));
  return value;
}

template <class Value>
void Store(std::string& bytes, size_t offset, const Value& value) {
  if (offset + sizeof(value) <= bytes.size()) std::memcpy(&bytes[offset], &value, sizeof(value));
}

uint32_t TileDataOffset() {
  unsigned size = 0, offset = 0, flags = 0, unused = 0;
  __cpuid_count(0xd, kTileDataFeature, size, offset, flags, unused);
  return offset;
}

}  // namespace

const CallConvention kCalls{
    .supported = true,
    .red_zone_bytes = 128,
    .entry_alignment = 8,
    .vector_register_set = NT_X86_XSTATE,
    .features_field = "x86_Thread_features",
    .shadow_stack_feature = "shstk",
    .signal_return_code = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"sv,  // mov $15, %rax; syscall
    .keep_result_codes = kKeepResultCodes};

ThreadPosition PositionOf(const GeneralRegisters& registers) {
  const GeneralRegisters& r = registers;
  return {.pc = r.rip,
          .sp = r.rsp,
          .thread_pointer = r.fs_base,
          .call = {.number = static_cast<long>(r.orig_rax),
                   .arguments = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9},
                   .result = static_cast<long>(r.rax)}};
}

uint32_t KeptResult(const GeneralRegisters& registers, std::string_view code) {
  const auto index = std::ranges::find(kKeepResultCodes, code) - kKeepResultCodes.begin();
  return static_cast<uint32_t>(registers.*kKeptIn.at(index));
}

GeneralRegisters LeavingSystemCall(GeneralRegisters registers, long number, long result) {
  registers.orig_rax = number;
  registers.rax = result;
  return registers;
}

GeneralRegisters RepeatingSystemCall(GeneralRegisters registers, long number) {
  registers.orig_rax = kNoSystemCall;
  registers.rax = number;
  registers.rip -= kSystemCallInstructionBytes;
  return registers;
}

GeneralRegisters ReplacingSystemCall(GeneralRegisters registers, long number, uint64_t pc) {
  registers.orig_rax = number;
  registers.rip = pc;
  return registers;
}

GeneralRegisters EnteringFunction(GeneralRegisters registers, uint64_t function, uint64_t sp,
                                  const std::array<uint64_t, 3>& arguments) {
  registers.orig_rax = kNoSystemCall;  // Or the kernel would step back to restart one.
  registers.rax = 0;
  registers.rip = function;
  registers.rsp = sp;
  registers.rdi = arguments[0];
  registers.rsi = arguments[1];
  registers.rdx = arguments[2];
  registers.eflags &= ~kDirectionFlag;
  return registers;
}

std::string SignalFrame(uint64_t return_address, const GeneralRegisters& registers,
                        uint64_t blocked_signals, uint64_t vector_state) {
  // No stack has both flags. rt_sigreturn ignores that error, and so keeps the thread's own.
  KernelFrame frame{.return_address = return_address,
                    .flags = kFrameFlags,
                    .alternate_stack = {.ss_flags = SS_ONSTACK | SS_DISABLE},
                    .blocked_signals = blocked_signals};
  const GeneralRegisters& r = registers;
  // In the order of REG_R8 to REG_CSGSFS.
  const std::array saved{r.r8,
                         r.r9,
                         r.r10,
                         r.r11,
                         r.r12,
                         r.r13,
                         r.r14,
                         r.r15,
                         r.rdi,
                         r.rsi,
                         r.rbp,
                         r.rbx,
                         r.rdx,
                         r.rax,
                         r.rcx,
                         r.rsp,
                         r.rip,
                         r.eflags,
                         r.cs | r.ss << 48};
  static_assert(saved.size() == REG_CSGSFS + 1);
  std::ranges::copy(saved, frame.context.gregs);
  frame.context.fpregs = reinterpret_cast<fpregset_t>(vector_state);
  return {reinterpret_cast<const char*>(&frame), sizeof(frame)};
}

std::optional<uint64_t> BlockedSignalsOfFrame(std::string_view bytes) {
  const auto frame = Load<KernelFrame>(bytes, 0);
  const bool is_frame = frame.flags <= kFrameFlags && frame.link == 0 &&
                        static_cast<uint16_t>(frame.context.gregs[REG_CSGSFS]) == kUserCodeSegment;
  return is_frame ? std::optional(frame.blocked_signals) : std::nullopt;
}

std::string VectorStateForFrame(std::string state) {
  // Here ptrace lists the features that the processor has, and a frame describes itself.
  auto features = Load<uint64_t>(state, kSoftwareBytesAt);
  const auto whole_bytes = static_cast<uint32_t>(state.size());
  uint32_t bytes = whole_bytes;
  // The kernel gives a thread room for AMX only once it uses AMX. From a frame that is larger than
  // the thread's room it would restore the SSE registers alone.
  constexpr uint64_t kTileData = 1ULL << kTileDataFeature;
  if ((features & ~Load<uint64_t>(state, kFeaturesInUseAt) & kTileData) != 0) {
    features &= ~kTileData;
    bytes = TileDataOffset();
  }
  state.resize(whole_bytes + FP_XSTATE_MAGIC2_SIZE);
  Store(state, kSoftwareBytesAt,
        _fpx_sw_bytes{.magic1 = FP_XSTATE_MAGIC1,
                      .extended_size = static_cast<uint32_t>(bytes + FP_XSTATE_MAGIC2_SIZE),
                      .xstate_bv = features,
                      .xstate_size = bytes});
  // Some kernels look for the closing word at the end of the thread's room, not of the frame's.
  for (const uint32_t end : {bytes, whole_bytes}) Store<uint32_t>(state, end, FP_XSTATE_MAGIC2);
  return state;
}

std::string WithDefaultFloatingPoint(std::string state) {
  // An empty x87 stack, rounding to nearest, and no exception that traps.
  Store<uint16_t>(state, offsetof(user_fpregs_struct, cwd), 0x37f);
  Store<uint16_t>(state, offsetof(user_fpregs_struct, swd), 0);
  Store<uint16_t>(state, offsetof(user_fpregs_struct, ftw), 0);
  Store<uint32_t>(state, offsetof(user_fpregs_struct, mxcsr), 0x1f80);
  return state;
}

uint64_t ErrnoOffsetAddress(std::string_view code, uint64_t address) {
  // `mov DISTANCE(%rip), REGISTER`, or `add`.
  constexpr size_t kInstructionBytes = 7;
  for (size_t at = 0; at + kInstructionBytes <= code.size(); ++at) {
    const bool loads_or_adds = code.substr(at, 2) == "\x48\x8b" || code.substr(at, 2) == "\x48\x03";
    if (loads_or_adds && (code[at + 2] & 0xc7) == 0x05) {
      return address + at + kInstructionBytes + Load<int32_t>(code, at + 3);
    }
  }
  return 0;
}

long SystemCallLoadedBy(std::string_view code, std::span<const long> numbers) {
  // mov $NUMBER, %eax
  for (size_t end = code.size(); end >= 5; --end) {
    const long number = Load<int32_t>(code, end - 4);
    if (code[end - 5] == '\xb8' && std::ranges::count(numbers, number) != 0) return number;
  }
  return -1;
}

}  // namespace wg::os::cpu

#endif
