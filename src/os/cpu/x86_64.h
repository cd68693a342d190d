// What cpu.h declares, for x86-64. Include that file, not this one.
#pragma once

#include <asm/perf_regs.h>
#include <sys/ucontext.h>

namespace wg::os::cpu {

inline constexpr FrameConvention kFrames{
    .has_link_register = false, .dwarf_sp = 7, .dwarf_fp = 6, .dwarf_return_address = 16};

inline Registers CurrentRegisters() {
  Registers now;
  // rbp comes first, since the compiler may choose it for one of the others.
  asm volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
               : "=r"(now.pc), "=r"(now.sp), "=r"(now.fp));
  return now;
}

// The first `sub $N, %rsp`, whose N takes one byte or four.
inline uint32_t BytesReservedBy(const uint8_t* code, size_t size) {
  for (const uint8_t* at = code; at + 4 <= code + size; ++at) {
    if (at[0] != 0x48 || at[2] != 0xec) continue;
    if (at[1] == 0x83) return at[3];
    if (at[1] == 0x81 && at + 7 <= code + size) return at[3] | at[4] << 8 | at[5] << 16;
  }
  return 0;
}

inline uint64_t WithoutSignature(uint64_t return_address) { return return_address; }

// The stub is libc's, and has tables.
template <class Read>
bool IsSignalFrame(const Registers& /*at*/, Read /*read*/) {
  return false;
}

template <class Read>
Registers InterruptedRegisters(const Registers& at, Read read) {
  const auto saved = [&](size_t index) {
    return read(at.sp + offsetof(ucontext_t, uc_mcontext.gregs) + index * sizeof(greg_t));
  };
  return {.pc = saved(REG_RIP), .sp = saved(REG_RSP), .fp = saved(REG_RBP)};
}

inline constexpr uint64_t kPerfRegisters =
    1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;

template <class Word>
Registers FromPerfSample(Word word) {
  return {.pc = word(2), .sp = word(1), .fp = word(0)};
}

inline uint64_t ReadTsc() { return __builtin_ia32_rdtsc(); }
inline constexpr const char* kTscClockSource = "tsc";

template <size_t kAhead>
void PrefetchForWriting(const char* address) {
  // The builtin would fetch it only for reading.
  asm("prefetchw %c1(%0)" : : "r"(address), "i"(kAhead));
}

inline long SystemCall(long number, long first, long second, long third, long fourth) {
  register long r10 asm("r10") = fourth;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third), "r"(r10)
               : "rcx", "r11", "memory");
  return number;
}

}  // namespace wg::os::cpu
