#include "symbols/cubin/sass.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/text.h"
#include "symbols/cubin/opcodes.h"

namespace wg::symbols {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// In an instruction's upper 64 bits: two numbers of 3 bits, of which 7 is none, and a set.
constexpr int kWriteShift = 46, kReadShift = 49, kWaitShift = 52;
constexpr uint64_t kAllScoreboards = 0x3f;

// With single spaces between its words, and no semicolon.
std::string Tidied(std::string_view text) {
  std::string tidy;
  for (const char letter : text) {
    const bool blank = letter == ' ' || letter == '\t' || letter == ';' || letter == '\r';
    if (!blank || (!tidy.empty() && tidy.back() != ' ')) tidy += blank ? ' ' : letter;
  }
  if (tidy.ends_with(' ')) tidy.pop_back();
  return tidy;
}

// Puts addresses in the place of local labels, and returns the labelled instructions.
std::vector<uint32_t> ResolveLabels(std::string& text, const Disassembly& disassembly,
                                    uint64_t base) {
  std::vector<uint32_t> named;
  std::string resolved;
  std::string_view rest = text;
  for (size_t at = 0; (at = rest.find(".L_")) != kNowhere;) {
    const std::string_view name = rest.substr(at, rest.find_first_of(" ,)\"@", at) - at);
    const auto label = disassembly.labels.find(name);
    std::string_view before = rest.substr(0, at);
    rest.remove_prefix(at + name.size());
    if (label == disassembly.labels.end() || rest.starts_with('@')) {
      resolved.append(before).append(name);
      continue;
    }
    if (before.ends_with("`(") && rest.starts_with(')')) {
      before.remove_suffix(2);
      rest.remove_prefix(1);
    }
    resolved += fmt::format("{}{:#x}", before, base + label->second);
    named.push_back(label->second / kInstructionBytes);
  }
  text = resolved.append(rest);
  return named;
}

// Returns whether it ends a basic block.
bool Describe(Instruction& instruction, std::vector<uint32_t> named) {
  std::string_view operands = instruction.text;
  const bool guarded = operands.starts_with('@');
  if (guarded) TakeUntil(operands, ' ');
  const std::string_view mnemonic = TakeUntil(operands, ' ');
  instruction.opcode = mnemonic.substr(0, mnemonic.find('.'));
  const Operation operation = OperationOf(instruction.opcode);
  instruction.category = operation.category;
  instruction.memory = operation.memory;
  if (operation.flow == Flow::kBranches || operation.flow == Flow::kLeaves) {
    // A plain branch may have a condition as its first operand.
    const bool conditional = instruction.opcode == "BRA" && operands.find(',') != kNowhere;
    instruction.falls_through = guarded || conditional;
  }
  if (operation.flow == Flow::kBranches) instruction.targets = std::move(named);
  return operation.flow != Flow::kGoesOn;
}

// A section ends with a branch to itself, which nothing leads to, and then NOPs.
void DropPadding(Listing& listing) {
  while (!listing.empty() && listing.back().opcode == "NOP") listing.pop_back();
  const auto leads_to_last = [&](const Instruction& instruction) {
    return std::ranges::count(instruction.targets, listing.size() - 1) > 0;
  };
  if (listing.size() > 1 && leads_to_last(listing.back()) &&
      std::ranges::count_if(listing, leads_to_last) == 1) {
    listing.pop_back();
  }
  for (Instruction& instruction : listing) {
    std::erase_if(instruction.targets, [&](uint32_t target) { return target >= listing.size(); });
  }
}

}  // namespace

Disassemblies ParseDisassembly(std::string_view output) {
  Disassemblies sections;
  Disassembly* section = nullptr;
  uint32_t next = 0;
  while (!output.empty()) {
    const std::string line = Tidied(TakeUntil(output, '\n'));
    std::string_view rest = line;
    if (rest.starts_with(".section ")) {
      TakeUntil(rest, ' ');
      section = &sections[std::string(TakeUntil(rest, ','))];
      next = 0;
    } else if (section != nullptr && rest.starts_with("/*")) {
      uint32_t address = 0;
      const auto parsed = std::from_chars(line.data() + 2, line.data() + line.size(), address, 16);
      rest.remove_prefix(parsed.ptr - line.data());
      if (parsed.ec != std::errc() || !rest.starts_with("*/ ")) continue;
      section->texts[address] = rest.substr(3);
      next = address + kInstructionBytes;
    } else if (section != nullptr && rest.ends_with(':') && rest.find(' ') == kNowhere) {
      section->labels[std::string(TakeUntil(rest, ':'))] = next;
    }
  }
  return sections;
}

Listing Decode(std::string_view code, const Disassembly* disassembly, uint64_t base) {
  Listing listing(code.size() / kInstructionBytes);
  for (size_t i = 0; i < listing.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, code.data() + i * kInstructionBytes + sizeof(bits), sizeof(bits));
    listing[i].writes = (1U << ((bits >> kWriteShift) & 7)) & kAllScoreboards;
    listing[i].reads = (1U << ((bits >> kReadShift) & 7)) & kAllScoreboards;
    listing[i].waits = (bits >> kWaitShift) & kAllScoreboards;
  }
  if (disassembly == nullptr) return listing;

  const auto begin_block = [&](size_t index) {
    if (index < listing.size()) listing[index].begins_block = true;
  };
  begin_block(0);
  for (const auto& [name, address] : disassembly->labels) begin_block(address / kInstructionBytes);
  for (const auto& [address, text] : disassembly->texts) {
    const size_t index = address / kInstructionBytes;
    if (index >= listing.size()) break;
    Instruction& instruction = listing[index];
    instruction.text = text;
    if (Describe(instruction, ResolveLabels(instruction.text, *disassembly, base))) {
      begin_block(index + 1);
    }
  }
  DropPadding(listing);
  return listing;
}

}  // namespace wg::symbols
