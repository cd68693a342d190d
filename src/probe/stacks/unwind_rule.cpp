#include "probe/stacks/unwind_rule.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "os/cpu/cpu.h"
#include "probe/stacks/modules.h"

namespace wg::probe::stacks {
namespace {

using os::cpu::kFrames;

constexpr uint64_t kReturnAddress = kFrames.dwarf_return_address;
// In DWARF's expressions.
constexpr uint8_t kPlusFp = 0x70 + kFrames.dwarf_fp, kPlusSp = 0x70 + kFrames.dwarf_sp;
constexpr uint8_t kDereference = 0x06;

// The frame pointer points to the caller's, and the return address lies above that.
constexpr UnwindRule kByFramePointer{
    .fp_offset = -16, .return_offset = -8, .base = UnwindRule::kUndescribed};

// The tables are trusted, as they are by every C++ exception.
struct Cursor {
  template <class Value>
  Value Fixed() {
    Value value;
    std::memcpy(&value, at, sizeof(value));
    at += sizeof(value);
    return value;
  }
  uint8_t Byte() { return *at++; }
  int64_t Unsigned() { return Leb128(false); }
  int64_t Signed() { return Leb128(true); }
  int64_t Leb128(bool is_signed) {
    uint64_t value = 0;
    for (int shift = 0;;) {
      const uint8_t byte = Byte();
      if (shift < 64) value |= uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if (byte >= 0x80) continue;
      if (is_signed && byte >= 0x40 && shift < 64) value |= ~uint64_t{0} << shift;
      return static_cast<int64_t>(value);
    }
  }
  // In a DW_EH_PE encoding, without the base that it may be relative to.
  int64_t Encoded(uint8_t encoding) {
    switch (encoding & 0xf) {
      case 0x1: return Unsigned();
      case 0x2: return Fixed<uint16_t>();
      case 0x3: return Fixed<uint32_t>();
      case 0x9: return Signed();
      case 0xa: return Fixed<int16_t>();
      case 0xb: return Fixed<int32_t>();
      default: return Fixed<int64_t>();
    }
  }
  // Takes a block that begins with its length.
  Cursor Block() {
    const int64_t size = Unsigned();
    return {std::exchange(at, at + size)};
  }

  const uint8_t* at;
};

// Runs a function's call-frame instructions up to one address.
class FrameProgram {
 public:
  FrameProgram(int64_t code_factor, int64_t data_factor, int64_t bytes_into_function)
      : code_factor_(code_factor), data_factor_(data_factor), bytes_left_(bytes_into_function) {}

  void Run(Cursor in, const uint8_t* end) {
    while (in.at < end && bytes_left_ >= 0) Step(in);
  }

  // Call it after the instructions that all functions share.
  void KeepAsInitial() { initial_ = row_; }

  // `address` is the one that it has run up to.
  UnwindRule Rule(uint64_t address) const {
    if (failed_ || !row_.has_caller) return {};
    if (row_.base == UnwindRule::kUndescribed) return kByFramePointer;
    for (const int64_t offset : {row_.cfa_offset, row_.fp_offset, row_.return_offset}) {
      if (!std::in_range<int32_t>(offset)) return {};
    }
    UnwindRule rule{static_cast<int32_t>(row_.cfa_offset), static_cast<int32_t>(row_.fp_offset),
                    static_cast<int32_t>(row_.return_offset), row_.base};
    if (row_.base == UnwindRule::kFramePointer) {
      const uint32_t reserved = os::cpu::BytesReservedBy(
          reinterpret_cast<const uint8_t*>(address - row_.bytes_since_base),
          std::min(row_.bytes_since_base, kLongestPrologueBytes));
      const int64_t pushed = -row_.lowest_offset - row_.cfa_offset;
      if (std::in_range<uint16_t>(pushed + reserved)) rule.fp_above_sp = pushed + reserved;
    }
    return rule;
  }

 private:
  struct Row {
    UnwindRule::Base base = UnwindRule::kNoCaller;
    int64_t cfa_offset = 0;
    int64_t fp_offset = 0;
    int64_t return_offset = 0;
    bool has_caller = true;
    int64_t lowest_offset = 0;     // Of any saved register.
    int64_t bytes_since_base = 0;  // From the code that chose `base` to the address.
  };
  static constexpr int64_t kLongestPrologueBytes = 128;

  void Step(Cursor& in) {
    const uint8_t code = in.Byte();
    const uint8_t low = code & 0x3f;
    if (code >= 0xc0) return Restore(low);
    if (code >= 0x80) return Save(low, in.Unsigned() * data_factor_);  // offset
    if (code >= 0x40) return Advance(low);
    const bool names_register = (code >= 0x05 && code <= 0x09) || code == 0x0c || code == 0x0d ||
                                (code >= 0x10 && code <= 0x12) || (code >= 0x14 && code <= 0x16);
    const uint64_t which = names_register ? in.Unsigned() : 0;
    switch (code) {
      case 0x00: return;
      case 0x02: return Advance(in.Byte());
      case 0x03: return Advance(in.Fixed<uint16_t>());
      case 0x04: return Advance(in.Fixed<uint32_t>());
      case 0x05: return Save(which, in.Unsigned() * data_factor_);
      case 0x06: return Restore(which);
      case 0x08: return Save(which, 0);                               // same_value
      case 0x07: row_.has_caller &= which != kReturnAddress; return;  // undefined
      case 0x09:                                                      // register
      case 0x14:                                                      // val_offset
      case 0x15: row_.has_caller &= which != kReturnAddress; [[fallthrough]];
      case 0x2e: return void(in.Unsigned());  // GNU_args_size
      case 0x0a: saved_[depth_++ % saved_.size()] = row_; return;
      case 0x0b: row_ = saved_[--depth_ % saved_.size()]; return;
      case 0x0c: row_.cfa_offset = in.Unsigned(); return SetBase(which);
      case 0x0d: return SetBase(which);
      case 0x0e: row_.cfa_offset = in.Unsigned(); return;
      case 0x0f: return SetExpression(in.Block());
      case 0x10:  // expression, and val_expression
      case 0x16: row_.has_caller &= which != kReturnAddress; return void(in.Block());
      case 0x11: return Save(which, in.Signed() * data_factor_);
      case 0x12: row_.cfa_offset = in.Signed() * data_factor_; return SetBase(which);
      case 0x13: row_.cfa_offset = in.Signed() * data_factor_; return;
      // Arm's negate_ra_state, in two forms. Every return address is stripped, signed or not.
      case 0x2c:
      case 0x2d: return;
      default: failed_ = true; bytes_left_ = -1;
    }
  }

  void Advance(int64_t steps) { bytes_left_ -= steps * code_factor_; }
  void Save(uint64_t which, int64_t offset) {
    row_.lowest_offset = std::min(row_.lowest_offset, offset);
    if (which == kFrames.dwarf_fp) row_.fp_offset = offset;
    if (which == kReturnAddress) row_.return_offset = offset;
  }
  void Restore(uint64_t which) {
    Save(which, which == kReturnAddress ? initial_.return_offset : initial_.fp_offset);
  }
  void SetBase(uint64_t which) {
    row_.bytes_since_base = bytes_left_;
    row_.base = which == kFrames.dwarf_sp   ? UnwindRule::kStackPointer
                : which == kFrames.dwarf_fp ? UnwindRule::kFramePointer
                                            : UnwindRule::kNoCaller;
  }
  // For x86-64, compilers and linkers write two: for a frame that realigns the stack, and for the
  // PLT. On Arm it is a frame whose size depends on the length of SVE's vectors.
  void SetExpression(Cursor in) {
    if (kFrames.has_link_register) return void(row_.base = UnwindRule::kUndescribed);
    const uint8_t first = in.Byte();
    row_.cfa_offset = in.Signed();
    const bool loads = in.Byte() == kDereference;
    row_.base = first == kPlusFp && loads    ? UnwindRule::kRealigned
                : first == kPlusSp && !loads ? UnwindRule::kStackPointer
                                             : UnwindRule::kNoCaller;
  }

  int64_t code_factor_;
  int64_t data_factor_;
  int64_t bytes_left_;
  Row row_;
  Row initial_;
  std::array<Row, 8> saved_;
  size_t depth_ = 0;
  bool failed_ = false;
};

// `entry` is the frame description of the last function that begins at or before the address.
UnwindRule RuleFrom(Cursor entry, uint64_t address, int64_t bytes_into_function) {
  const auto end_of = [](Cursor& record) {
    const auto size = record.Fixed<uint32_t>();
    return record.at + size;
  };
  const uint8_t* entry_end = end_of(entry);
  Cursor common{entry.at};
  common.at -= entry.Fixed<uint32_t>();
  const uint8_t* common_end = end_of(common);
  common.at += 5;  // Its id and version.
  const std::string_view augmentation = reinterpret_cast<const char*>(common.at);
  common.at += augmentation.size() + 1;
  const int64_t code_factor = common.Unsigned();
  const int64_t data_factor = common.Signed();
  common.Unsigned();  // The return address's register.

  uint8_t encoding = 0;
  const bool has_data = augmentation.starts_with('z');
  if (has_data) {
    Cursor data = common.Block();
    for (const char letter : augmentation) {
      if (letter == 'R') encoding = data.Byte();
      if (letter == 'L') data.Byte();
      if (letter == 'P') data.Encoded(data.Byte());
    }
  }
  entry.Encoded(encoding);  // The function's start, which the index gave.
  if (bytes_into_function >= entry.Encoded(encoding)) return kByFramePointer;
  if (augmentation.find('S') != std::string_view::npos) return {.base = UnwindRule::kSignal};
  if (has_data) entry.Block();

  FrameProgram program(code_factor, data_factor, bytes_into_function);
  program.Run(common, common_end);
  program.KeepAsInitial();
  program.Run(entry, entry_end);
  return program.Rule(address);
}

}  // namespace

UnwindRule FindUnwindRule(uint64_t address) {
  const auto module = ModuleAt(address);
  if (!module) {
    UnwindRule generated = kByFramePointer;
    generated.in_module = false;
    return generated;
  }
  // Every linker writes the index as pairs of 32-bit offsets from its start.
  const uint8_t* index = module->frame_index;
  if (index == nullptr || index[0] != 1 || index[3] != 0x3b) return kByFramePointer;
  Cursor header{index + 4};
  header.Encoded(index[1]);
  const auto count = static_cast<size_t>(header.Encoded(index[2]));
  struct Function {
    int32_t start;
    int32_t entry;
  };
  const std::span functions(reinterpret_cast<const Function*>(header.at), count);
  const auto offset = static_cast<int64_t>(address - reinterpret_cast<uint64_t>(index));
  const auto later = std::ranges::upper_bound(functions, offset, {}, &Function::start);
  if (later == functions.begin()) return kByFramePointer;
  return RuleFrom({index + std::prev(later)->entry}, address, offset - std::prev(later)->start);
}

}  // namespace wg::probe::stacks
