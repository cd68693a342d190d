// What it takes to make a stopped thread of another process call a function: its registers as
// ptrace gives them, and the signal frames from which the kernel restores them. It is apart from
// cpu.h because the probe has no use for it. Only x86-64 has it so far.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace wg::os::cpu {

using GeneralRegisters = user_regs_struct;

struct CallConvention {
  bool supported = false;  // If not, nothing else in this file may be used.
  // A function may keep data this far below the stack pointer.
  uint64_t red_zone_bytes = 0;
  // The stack pointer's remainder by 16 at a function's first instruction.
  uint64_t entry_alignment = 0;
  // The ptrace register set that holds all floating-point and vector registers.
  unsigned vector_register_set = 0;
  // The line of /proc/PID/status, and the word in it, that show a shadow stack.
  std::string_view features_field, shadow_stack_feature;
  // libc's stub that signal handlers return to, which calls rt_sigreturn.
  std::string_view signal_return_code;
  // That stub overwrites a function's result. Each of these first copies the result's lower half to
  // another register, and returns. They are so short that any libc holds some by chance.
  std::span<const std::string_view> keep_result_codes;
};
extern const CallConvention kCalls;

struct SystemCallState {
  long number = -1;  // -1 if the thread was stopped outside a system call.
  std::array<uint64_t, 6> arguments{};
  long result = 0;
};

struct ThreadPosition {
  uint64_t pc = 0;
  uint64_t sp = 0;
  uint64_t thread_pointer = 0;
  SystemCallState call;
};
ThreadPosition PositionOf(const GeneralRegisters& registers);

// What one of `keep_result_codes` has kept.
uint32_t KeptResult(const GeneralRegisters& registers, std::string_view code);

// Each of these returns a changed copy of the registers.
// As if the thread were leaving that system call with that result.
GeneralRegisters LeavingSystemCall(GeneralRegisters registers, long number, long result);
// For a thread that is leaving a system call: about to make `number` with the same arguments.
GeneralRegisters RepeatingSystemCall(GeneralRegisters registers, long number);
// For a thread that is entering a system call: making `number` in its place, and going on at `pc`.
GeneralRegisters ReplacingSystemCall(GeneralRegisters registers, long number, uint64_t pc);
// At the start of `function`, with the return address at `sp`.
GeneralRegisters EnteringFunction(GeneralRegisters registers, uint64_t function, uint64_t sp,
                                  const std::array<uint64_t, 3>& arguments);

// A return address, followed by what rt_sigreturn restores. It leaves the alternate signal stack as
// it is. `vector_state` is the address of a VectorStateForFrame, or 0 to reset those registers.
inline constexpr size_t kSignalFrameBytes = 320;
std::string SignalFrame(uint64_t return_address, const GeneralRegisters& registers,
                        uint64_t blocked_signals, uint64_t vector_state);
// The signals that the frame at the start of `bytes` would block. Nothing if it is no signal frame.
std::optional<uint64_t> BlockedSignalsOfFrame(std::string_view bytes);

// These two take the `vector_register_set`. The first gives it in the form that rt_sigreturn reads,
// which must be aligned to 64 bytes. The second gives it as a function expects to find it.
std::string VectorStateForFrame(std::string state);
std::string WithDefaultFloatingPoint(std::string state);

// `code` is the start of __errno_location, at `address`. Returns the address of the word that holds
// errno's distance from the thread pointer, or 0.
uint64_t ErrnoOffsetAddress(std::string_view code, uint64_t address);

// `code` ends with a system call instruction. Returns which of `numbers` it loads last, or -1.
long SystemCallLoadedBy(std::string_view code, std::span<const long> numbers);

}  // namespace wg::os::cpu
