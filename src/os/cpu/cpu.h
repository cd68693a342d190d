// All that depends on the processor. Each one has a file here that defines what this one declares,
// and scripts/check_includes.py keeps assembly and tests for a processor out of every other folder.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wg::os::cpu {

// What it takes to walk a stack. 0 where a register is not known.
struct Registers {
  uint64_t pc = 0;
  uint64_t sp = 0;
  uint64_t fp = 0;    // The frame pointer: rbp or x29.
  uint64_t link = 0;  // x30, where a call leaves its return address. x86-64 has none.
};

// The calling convention, as far as an unwinder needs it. Each processor defines `kFrames`.
struct FrameConvention {
  // Without one, a call pushes its return address. The frame pointer then points to the top of its
  // frame. With one, it may point anywhere in the frame.
  bool has_link_register;
  // DWARF's numbers for the registers.
  uint8_t dwarf_sp, dwarf_fp, dwarf_return_address;
};

// Those of the function that this is inlined into.
[[gnu::always_inline]] inline Registers CurrentRegisters();

// How far a function lowers the stack pointer for its variables. `code` begins just after it has
// set the frame pointer. 0 if it is not seen to.
inline uint32_t BytesReservedBy(const uint8_t* code, size_t size);

// The address in a return address, which may also hold a signature.
inline uint64_t WithoutSignature(uint64_t return_address);

// A signal handler returns to a stub with the registers `at`. `read(address)` gives a word of the
// stack. The first is for a stub that has no unwind tables, and says whether `at` is in one. The
// second gives the registers of the code that the signal interrupted.
template <class Read>
bool IsSignalFrame(const Registers& at, Read read);
template <class Read>
Registers InterruptedRegisters(const Registers& at, Read read);

// Each processor defines `kPerfRegisters`, the mask that asks perf events for Registers.
// `word(index)` gives those of a sample.
template <class Word>
Registers FromPerfSample(Word word);

// The time stamp counter: the TSC, or Arm's virtual count. Reading it waits for no instruction.
inline uint64_t ReadTsc();
// Each processor defines `kTscClockSource`, which the kernel lists if the counter runs at one rate
// and agrees between cores. It is empty if the architecture promises that.

// Fetches the cache line at `address + kAhead` in order to write to it.
template <size_t kAhead>
void PrefetchForWriting(const char* address);

// For code that has no libc. Returns the negated errno for a failure.
inline long SystemCall(long number, long first, long second = 0, long third = 0, long fourth = 0);

}  // namespace wg::os::cpu

#if defined(__x86_64__)
#include "os/cpu/x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "os/cpu/aarch64.h"  // IWYU pragma: export
#else
#error "Warpglass runs on x86-64 and aarch64. Another processor needs a file in src/os/cpu."
#endif
