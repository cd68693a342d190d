// Walks native stacks: a table look-up and two loads a frame, once the code has been seen.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "os/cpu/cpu.h"
#include "probe/stacks/hash.h"
#include "probe/stacks/modules.h"
#include "probe/stacks/unwind_rule.h"

namespace wg::probe::stacks {

using os::cpu::CurrentRegisters;
using os::cpu::Registers;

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
    if (at.pc == 0) return;
    bool knows_sp = true;  // Else at.sp is only a lower bound.
    for (size_t depth = 0; depth < kMaxFrames; ++depth) {
      UnwindRule rule = RuleFor(at.pc);
      uint64_t cfa = 0;
      if (rule.base == UnwindRule::kStackPointer && knows_sp) [[likely]] {
        cfa = at.sp + rule.cfa_offset;
      } else if (rule.base == UnwindRule::kFramePointer) {
        if (at.fp == 0 && knows_sp) [[unlikely]]
          at.fp = RecoverFp(rule, at.sp, read);
        cfa = at.fp + rule.cfa_offset;
        knows_sp = true;
      } else if (rule.base == UnwindRule::kSignal ||
                 (rule.base == UnwindRule::kUndescribed && os::cpu::IsSignalFrame(at, read))) {
        Add(rule, at.pc, addresses);
        at = os::cpu::InterruptedRegisters(at, read);
        if (at.pc == 0) return;
        continue;
      } else {
        if (rule.base == UnwindRule::kUndescribed && IsBeforeOwnFrame(at, read))
          rule = {.base = rule.base, .in_module = rule.in_module};
        cfa = UnusualCfa(rule, at, read);
        knows_sp = !kHasLink || rule.base != UnwindRule::kUndescribed;
      }
      // Only a function that has saved nothing may have no frame.
      const bool in_link = kHasLink && rule.return_offset == 0;
      const bool goes_on = cfa > at.sp || (in_link && cfa == at.sp);
      if (goes_on && boundary >= at.sp && boundary < cfa) return;
      Add(rule, at.pc, addresses);
      if (!goes_on) return;
      const uint64_t return_address =
          os::cpu::WithoutSignature(in_link ? at.link : read(cfa + rule.return_offset));
      if (return_address == 0) return;
      if (rule.base == UnwindRule::kRealigned) [[unlikely]] {
        at.fp = read(at.fp);
      } else if (rule.fp_offset != 0 && cfa + rule.fp_offset >= at.sp) {  // Else it is popped.
        at.fp = read(cfa + rule.fp_offset);
      }
      at = {.pc = return_address - 1, .sp = cfa, .fp = at.fp};
    }
    addresses.push_back(kFramesLeftOut);
  }

 private:
  static constexpr size_t kMaxFrames = 256;
  static constexpr size_t kMaxRules = 1 << 17;
  static constexpr bool kHasLink = os::cpu::kFrames.has_link_register;

  [[gnu::always_inline]] static void Add(const UnwindRule& rule, uint64_t pc,
                                         std::vector<uint64_t>& addresses) {
    if (rule.in_module) [[likely]] {
      addresses.push_back(pc);
    } else if (addresses.empty() || addresses.back() != kGeneratedCode) {
      addresses.push_back(kGeneratedCode);
    }
  }

  // Whether code with no tables, such as a PLT stub, has left its return address in the link
  // register and nowhere else. After a call of its own, the register would point back into it.
  template <class Read>
  bool IsBeforeOwnFrame(const Registers& at, Read read) {
    if (!kHasLink || at.link == 0) return false;
    const uint64_t link = os::cpu::WithoutSignature(at.link);
    return link != os::cpu::WithoutSignature(read(at.fp + sizeof(uint64_t))) &&
           RuleFor(link - 1).base != UnwindRule::kUndescribed;
  }

  // The kernel does not tell a blocked thread's frame pointer, and Ubuntu's libc describes its
  // frames by that. 0 unless the result leads to a return address in described code.
  template <class Read>
  uint64_t RecoverFp(const UnwindRule& rule, uint64_t sp, Read read) {
    if (kHasLink) return 0;
    const uint64_t fp = (sp + rule.fp_above_sp + 15) / 16 * 16;
    const uint64_t return_address = read(fp + rule.cfa_offset + rule.return_offset);
    if (return_address == 0) return 0;
    const UnwindRule caller = RuleFor(return_address - 1);
    return caller.in_module && caller.base != UnwindRule::kUndescribed ? fp : 0;
  }

  // 0 if it cannot be known.
  template <class Read>
  static uint64_t UnusualCfa(const UnwindRule& rule, const Registers& at, Read read) {
    if (rule.base == UnwindRule::kRealigned) return read(at.fp + rule.cfa_offset);
    if (rule.base == UnwindRule::kNoCaller) return 0;
    // The stack pointer is of no use here. But a function that has saved the frame pointer next to
    // its return address points the frame pointer to that pair.
    if (rule.return_offset == rule.fp_offset + int32_t{sizeof(uint64_t)})
      return at.fp == 0 ? 0 : at.fp - rule.fp_offset;
    return rule.return_offset == 0 ? at.sp : 0;
  }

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
