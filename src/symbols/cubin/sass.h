// Machine code (SASS): what its bits say of waiting, and what nvdisasm says of the rest.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wg::symbols {

// On every GPU from Volta on.
inline constexpr uint32_t kInstructionBytes = 16;

struct Instruction {
  // An instruction of varying latency takes a scoreboard until its result is written, or until its
  // operands are read. These are sets of the six scoreboards.
  uint8_t writes = 0;
  uint8_t reads = 0;
  uint8_t waits = 0;

  // The rest is empty without a disassembly.
  std::string text;
  std::string opcode;
  std::string_view category;
  std::string_view memory;
  std::vector<uint32_t> targets;  // The instructions to which it may branch.
  bool falls_through = true;
  bool begins_block = false;
};

// A section's instructions, each at its address divided by kInstructionBytes.
using Listing = std::vector<Instruction>;

// What nvdisasm printed for one section.
struct Disassembly {
  std::map<uint32_t, std::string> texts;                // By address.
  std::map<std::string, uint32_t, std::less<>> labels;  // Their addresses.
};
using Disassemblies = std::map<std::string, Disassembly, std::less<>>;  // By section name.

// Lines that it does not know are passed over.
Disassemblies ParseDisassembly(std::string_view output);

// With a disassembly, the padding at the end is left out. Branches are spelt as if the section
// began at `base`.
Listing Decode(std::string_view code, const Disassembly* disassembly, uint64_t base = 0);

}  // namespace wg::symbols
