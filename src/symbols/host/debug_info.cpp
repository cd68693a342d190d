#include "symbols/host/debug_info.h"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>

namespace wg::symbols {
namespace {

constexpr int kMaxNesting = 256;

const char* TextOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

Dwarf_Word NumberOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) == 0 ? number : 0;
}

std::string SymbolOf(Dwarf_Die& function) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* text = TextOf(function, name)) return text;
  }
  return "";
}

std::string PathIn(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return "";
  const char* folder = TextOf(unit, DW_AT_comp_dir);
  return (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
}

}  // namespace

// Not from .debug_aranges, which clang does not write.
DebugInfo::DebugInfo(Elf* elf) : dwarf_(dwarf_begin_elf(elf, DWARF_C_READ, nullptr), dwarf_end) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf_ &&
         dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0)
    AddSpans(entry, units_);
  std::ranges::stable_sort(units_, {}, &Span::start);
}

void DebugInfo::AddSpans(Dwarf_Die entry, Spans& spans) {
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    // The linker leaves code that it has discarded at 0.
    if (start != 0 && start < end) spans.push_back({start, end, entry});
  }
}

// A lambda's function may stand inside another whose addresses do not hold it.
void DebugInfo::AddFunctions(Dwarf_Die parent, int depth, Spans& spans) {
  Dwarf_Die child;
  if (depth == kMaxNesting || dwarf_child(&parent, &child) != 0) return;
  do {
    if (dwarf_tag(&child) == DW_TAG_subprogram) AddSpans(child, spans);
    AddFunctions(child, depth + 1, spans);
  } while (dwarf_siblingof(&child, &child) == 0);
}

Dwarf_Die* DebugInfo::Find(Spans& spans, uint64_t address) {
  const auto later = std::ranges::upper_bound(spans, address, {}, &Span::start);
  return later != spans.begin() && address < std::prev(later)->end ? &std::prev(later)->entry
                                                                   : nullptr;
}

// The function, then those that are inlined into it at that address.
std::vector<Dwarf_Die> DebugInfo::ScopesAt(Dwarf_Die& unit, uint64_t address) {
  const auto [known, is_new] = functions_.try_emplace(dwarf_dieoffset(&unit));
  if (is_new) {
    AddFunctions(unit, 0, known->second);
    std::ranges::stable_sort(known->second, {}, &Span::start);
  }
  const Dwarf_Die* function = Find(known->second, address);
  if (function == nullptr) return {};
  std::vector<Dwarf_Die> scopes{*function};
  Dwarf_Die at = *function;
  for (int depth = 0; depth < kMaxNesting && dwarf_child(&at, &at) == 0; ++depth) {
    while (dwarf_haspc(&at, address) != 1) {
      if (dwarf_siblingof(&at, &at) != 0) return scopes;
    }
    if (dwarf_tag(&at) == DW_TAG_inlined_subroutine) scopes.push_back(at);
  }
  return scopes;
}

std::vector<SourceFrame> DebugInfo::FramesAt(uint64_t address) {
  Dwarf_Die* unit = Find(units_, address);
  Dwarf_Line* row = unit != nullptr ? dwarf_getsrc_die(unit, address) : nullptr;
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};
  std::vector<SourceFrame> frames{{"", PathIn(*unit, dwarf_linesrc(row, nullptr, nullptr)), line}};

  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  for (auto scopes = ScopesAt(*unit, address); !scopes.empty(); scopes.pop_back()) {
    Dwarf_Die& scope = scopes.back();
    frames.back().symbol = SymbolOf(scope);
    if (scopes.size() == 1) break;
    const char* file = dwarf_filesrc(files, NumberOf(scope, DW_AT_call_file), nullptr, nullptr);
    frames.push_back(
        {"", PathIn(*unit, file), static_cast<int64_t>(NumberOf(scope, DW_AT_call_line))});
  }
  return frames;
}

}  // namespace wg::symbols
