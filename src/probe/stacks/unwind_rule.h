// How to get from a frame to its caller's, boiled down from a module's .eh_frame to sixteen bytes
// that can be cached. libgcc's unwinder parses those tables anew for every frame of every stack,
// and libunwind is absent from most GPU images and makes system calls.
#pragma once

#include <cstdint>

namespace wg::probe::stacks {

// The CFA is the stack pointer before the call.
struct UnwindRule {
  enum Base : uint8_t {
    kStackPointer,  // CFA = sp + cfa_offset
    kFramePointer,  // CFA = fp + cfa_offset
    kRealigned,     // CFA = *(fp + cfa_offset), and the caller's fp is *fp.
    kUndescribed,   // No tables give the frame's size. It is taken to keep a frame pointer.
    kSignal,        // A handler's caller, which holds the registers of the interrupted code.
    kNoCaller,      // The outermost frame, or one that we cannot get past.
  };

  int32_t cfa_offset = 0;
  // From the CFA to the caller's fp, and to the return address; 0 if a register still holds it.
  int32_t fp_offset = 0;
  int32_t return_offset = 0;
  Base base = kNoCaller;
  bool in_module = true;
  // For kFramePointer: from sp up to fp, as the prologue leaves them. Enough to find an fp that is
  // not known, unless the frame has grown since.
  uint16_t fp_above_sp = 0;
};

// For the instruction that holds `address`.
UnwindRule FindUnwindRule(uint64_t address);

}  // namespace wg::probe::stacks
