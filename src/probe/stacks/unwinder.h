// Walks native stacks: a table look-up and two loads a frame, once the code has been seen.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <vector>

#include "probe/stacks/hash.h"
#include "probe/stacks/modules.h"
#include "probe/stacks/unwind_rule.h"

namespace wg::probe::stacks {

#if defined(__x86_64__)
inline constexpr bool kCanUnwind = true;
#else
inline constexpr bool kCanUnwind = false;
#endif

struct Registers {
  uint64_t pc = 0;
  uint64_t sp = 0;
  uint64_t bp = 0;
};

[[gnu::always_inline]] inline Registers CurrentRegisters() {
  Registers now;
#if defined(__x86_64__)
  // rbp comes first, since the compiler may choose it for one of the others.
  asm volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
               : "=r"(now.pc), "=r"(now.sp), "=r"(now.bp));
#endif
  return now;
}

// What stands in a stack in the place of an address.
inline constexpr uint64_t kGeneratedCode = 1;
inline constexpr uint64_t kFramesLeftOut = 2;

// For one thread at a time.
class Unwinder {
 public:
  // Sets `addresses`, innermost first, each to one inside the instruction that was running. It
  // stops before the frame that holds `boundary`, if that is not 0. `read(address)` gives a word of
  // the stack, or 0 for what is not one.
  template <class Read>
  void Walk(Registers at, uint64_t boundary, Read read, std::vector<uint64_t>& addresses) {
    if (const uint64_t epoch = ModulesEpoch(); epoch != epoch_ || rules_.size() > kMaxRules) {
      rules_.clear();
      epoch_ = epoch;
    }
    addresses.clear();
    if (!kCanUnwind || at.pc == 0) return;
    for (size_t depth = 0; depth < kMaxFrames; ++depth) {
      const UnwindRule rule = RuleFor(at.pc);
      uint64_t cfa = (rule.base == UnwindRule::kStackPointer ? at.sp : at.bp) + rule.cfa_offset;
      if (rule.base == UnwindRule::kRealigned) cfa = read(cfa);
      const bool goes_on = rule.base != UnwindRule::kNoCaller && cfa > at.sp;
      if (goes_on && boundary >= at.sp && boundary < cfa) return;
      if (rule.in_module) [[likely]] {
        addresses.push_back(at.pc);
      } else if (addresses.empty() || addresses.back() != kGeneratedCode) {
        addresses.push_back(kGeneratedCode);
      }
      const uint64_t return_address = goes_on ? read(cfa - sizeof(uint64_t)) : 0;
      if (return_address == 0) return;
      if (rule.base == UnwindRule::kRealigned) {
        at.bp = read(at.bp);
      } else if (rule.bp_offset != 0 && cfa + rule.bp_offset >= at.sp) {  // Else it is popped.
        at.bp = read(cfa + rule.bp_offset);
      }
      at.sp = cfa;
      at.pc = return_address - 1;
    }
    addresses.push_back(kFramesLeftOut);
  }

 private:
  static constexpr size_t kMaxFrames = 256;
  static constexpr size_t kMaxRules = 1 << 17;

  UnwindRule RuleFor(uint64_t address) {
    const auto known = rules_.find(address);
    if (known != rules_.end()) [[likely]]
      return known->second;
    return rules_[address] = FindUnwindRule(address);
  }

  tsl::robin_map<uint64_t, UnwindRule, AddressHash> rules_;
  uint64_t epoch_ = 0;
};

}  // namespace wg::probe::stacks
