// How to get from a frame to its caller's on x86-64, boiled down from a module's .eh_frame to eight
// bytes that can be cached. libgcc's unwinder parses those tables anew for every frame of every
// stack, and libunwind is absent from most GPU images and makes system calls.
#pragma once

#include <cstdint>

namespace wg::probe::stacks {

// The CFA is the stack pointer before the call. The return address lies just below it.
struct UnwindRule {
  enum Base : uint8_t {
    kNoCaller,      // The outermost frame, or one that we cannot get past.
    kStackPointer,  // CFA = rsp + cfa_offset
    kFramePointer,  // CFA = rbp + cfa_offset
    kRealigned,     // CFA = *(rbp + cfa_offset), and the caller's rbp is *rbp.
  };

  int32_t cfa_offset = 0;
  int16_t bp_offset = 0;  // From the CFA to the caller's rbp; 0 if the register still holds it.
  Base base = kNoCaller;
  bool in_module = true;
};

// For the instruction that holds `address`. Code with no tables is taken to keep a frame pointer.
UnwindRule FindUnwindRule(uint64_t address);

}  // namespace wg::probe::stacks
