// What cpu.h declares, for 64-bit Arm. Include that file, not this one.
#pragma once

#include <asm/perf_regs.h>

#include <csignal>

namespace wg::os::cpu {

inline constexpr FrameConvention kFrames{
    .has_link_register = true, .dwarf_sp = 31, .dwarf_fp = 29, .dwarf_return_address = 30};

inline Registers CurrentRegisters() {
  Registers now;
  // The compiler may choose x29 or x30 for a result, but only once the frame holds their values.
  asm volatile("mov %2, x29; mov %3, x30; mov %1, sp; adr %0, ."
               : "=r"(now.pc), "=r"(now.sp), "=r"(now.fp), "=r"(now.link));
  return now;
}

// Here a frame is described by the frame pointer only if its size varies.
inline uint32_t BytesReservedBy(const uint8_t* /*code*/, size_t /*size*/) { return 0; }

// With pointer authentication, a function signs its return address in the upper bits.
inline uint64_t WithoutSignature(uint64_t return_address) {
  register uint64_t x30 asm("x30") = return_address;
  asm("hint 7" : "+r"(x30));  // xpaclri, which does nothing on a processor that signs nothing.
  return x30;
}

template <class Read>
Registers InterruptedRegisters(const Registers& at, Read read) {
  const uint64_t context = at.sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext);
  return {.pc = read(context + offsetof(mcontext_t, pc)),
          .sp = read(context + offsetof(mcontext_t, sp)),
          .fp = read(context + offsetof(mcontext_t, regs[29])),
          .link = read(context + offsetof(mcontext_t, regs[30]))};
}

// The stub is the kernel's. Above the saved context the kernel puts a second copy of x29 and x30,
// and points x29 to that.
template <class Read>
bool IsSignalFrame(const Registers& at, Read read) {
  if (at.fp < at.sp + sizeof(siginfo_t) + sizeof(ucontext_t)) return false;
  const Registers saved = InterruptedRegisters(at, read);
  return saved.link != 0 && saved.fp == read(at.fp) && saved.link == read(at.fp + 8);
}

inline constexpr uint64_t kPerfRegisters = 1UL << PERF_REG_ARM64_X29 | 1UL << PERF_REG_ARM64_LR |
                                           1UL << PERF_REG_ARM64_SP | 1UL << PERF_REG_ARM64_PC;

template <class Word>
Registers FromPerfSample(Word word) {
  return {.pc = word(3), .sp = word(2), .fp = word(0), .link = word(1)};
}

inline uint64_t ReadTsc() {
  uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}
inline constexpr const char* kTscClockSource = "";

template <size_t kAhead>
void PrefetchForWriting(const char* address) {
  __builtin_prefetch(address + kAhead, 1);
}

inline long SystemCall(long number, long first, long second, long third, long fourth) {
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = first;
  register long x1 asm("x1") = second;
  register long x2 asm("x2") = third;
  register long x3 asm("x3") = fourth;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
}

}  // namespace wg::os::cpu
