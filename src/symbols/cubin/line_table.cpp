#include "symbols/cubin/line_table.h"

#include <algorithm>
#include <unordered_map>

namespace wg::symbols {
namespace {

constexpr size_t kDeepestInlining = 200;

enum Opcode : uint8_t {
  kExtended = 0,
  kCopy = 1,
  kAdvanceAddress = 2,
  kAdvanceLine = 3,
  kSetFile = 4,
  kAdvanceByConstant = 8,
  kAdvanceByWord = 9,
};
enum ExtendedOpcode : uint8_t {
  kEndSequence = 1,
  kSetAddress = 2,
  // NVIDIA's: the number of the caller's row in this sequence, and the callee's name.
  kInlinedCall = 0x90,
  kSetFunctionName = 0x91,
};

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view Take(uint64_t count) {
    if (count > rest_.size()) throw DamagedCubin("its line table ends too early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  uint64_t Fixed(size_t bytes) {
    uint64_t value = 0;
    Take(bytes).copy(reinterpret_cast<char*>(&value), sizeof(value));
    return value;
  }
  // A signed number comes back in two's complement.
  uint64_t Leb(bool is_signed = false) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64;) {
      const uint64_t byte = Fixed(1);
      value |= (byte & 0x7f) << shift;
      shift += 7;
      if (byte >= 0x80) continue;
      return is_signed && byte >= 0x40 && shift < 64 ? value | (~uint64_t{0} << shift) : value;
    }
    throw DamagedCubin("a number in its line table is too long");
  }
  std::string_view Text() {
    const std::string_view text = TextAt(rest_, 0);
    Take(text.size() + 1);
    return text;
  }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace

// DWARF's line-number program, in the versions 2 to 4.
class LineProgram {
 public:
  LineProgram(const Cubin& cubin, const Cubin::Section& section, LineTable& table)
      : table_(table), section_(section.bytes) {
    if (const Cubin::Section* names = cubin.FindSection(".debug_str")) names_ = names->bytes;
    for (const Cubin::Relocation& relocation : cubin.RelocationsOf(section)) {
      relocations_.emplace(relocation.offset, relocation);
    }
  }

  void Run() {
    for (Cursor units(section_); !units.rest().empty();) {
      Cursor unit(units.Take(units.Fixed(4)));
      ReadHeader(unit);
      state_ = {};
      while (!unit.rest().empty()) Step(unit);
    }
  }

 private:
  struct State {
    uint32_t section = 0;
    uint64_t address = 0;
    uint64_t file = 1;
    uint64_t line = 1;
    uint64_t caller = 0;
    uint64_t name = 0;
    uint64_t rows = 0;  // Of this sequence so far.
  };

  void ReadHeader(Cursor& unit) {
    const uint64_t version = unit.Fixed(2);
    if (version < 2 || version > 4) throw DamagedCubin("its line table has version {}", version);
    Cursor header(unit.Take(unit.Fixed(4)));
    address_unit_ = header.Fixed(1);
    header.Take(version == 4 ? 2 : 1);
    line_base_ = (header.Fixed(1) ^ 0x80) - 0x80;  // A signed byte.
    line_range_ = header.Fixed(1);
    const uint64_t first_special = header.Fixed(1);
    if (line_range_ == 0 || first_special == 0) throw DamagedCubin("its line table has no steps");
    operand_counts_ = header.Take(first_special - 1);
    std::vector<std::string_view> folders{""};
    for (auto name = header.Text(); !name.empty(); name = header.Text()) folders.push_back(name);
    first_file_ = table_.files_.size();
    for (auto name = header.Text(); !name.empty(); name = header.Text()) {
      const uint64_t folder = header.Leb();
      if (folder >= folders.size()) throw DamagedCubin("a source file has no folder");
      header.Leb();  // When it was changed.
      const bool whole = folder == 0 || name.starts_with('/');
      table_.files_.push_back(
          {whole ? std::string(name) : fmt::format("{}/{}", folders[folder], name), header.Leb()});
    }
    // NVIDIA adds where this unit's names begin in .debug_str.
    first_name_ = header.rest().size() >= 4 ? Relocated(header, 4).second : 0;
  }

  // A section, or 0, and an offset.
  std::pair<uint32_t, uint64_t> Relocated(Cursor& in, size_t bytes) const {
    const auto found = relocations_.find(in.rest().data() - section_.data());
    const uint64_t stored = in.Fixed(bytes);
    if (found == relocations_.end()) return {0, stored};
    const Cubin::Relocation& relocation = found->second;
    return {relocation.symbol->section,
            relocation.symbol->offset + (relocation.has_addend ? relocation.addend : stored)};
  }

  void Step(Cursor& in) {
    const uint64_t opcode = in.Fixed(1);
    const uint64_t first_special = operand_counts_.size() + 1;
    if (opcode >= first_special) {
      state_.address += (opcode - first_special) / line_range_ * address_unit_;
      state_.line += line_base_ + (opcode - first_special) % line_range_;
      return AddRow();
    }
    switch (opcode) {
      case kExtended: return StepExtended(Cursor(in.Take(in.Leb())));
      case kCopy: return AddRow();
      case kAdvanceAddress: state_.address += in.Leb() * address_unit_; return;
      case kAdvanceLine: state_.line += in.Leb(true); return;
      case kSetFile: state_.file = in.Leb(); return;
      case kAdvanceByConstant:
        state_.address += (255 - first_special) / line_range_ * address_unit_;
        return;
      case kAdvanceByWord: state_.address += in.Fixed(2); return;
      default:
        for (int left = static_cast<uint8_t>(operand_counts_[opcode - 1]); left > 0; --left) {
          in.Leb();
        }
    }
  }

  void StepExtended(Cursor in) {
    switch (in.Fixed(1)) {
      case kEndSequence:
        table_.starts_[state_.section].push_back({state_.address, LineTable::kNone});
        state_ = {};
        return;
      case kSetAddress:
        std::tie(state_.section, state_.address) = Relocated(in, in.rest().size());
        return;
      case kInlinedCall: state_.caller = in.Leb(); [[fallthrough]];
      case kSetFunctionName: state_.name = in.Leb(); return;
      default: return;
    }
  }

  void AddRow() {
    if (state_.file - 1 >= table_.files_.size() - first_file_ || state_.caller > state_.rows) {
      throw DamagedCubin("its line table names a file or a caller that it lacks");
    }
    const size_t row = table_.rows_.size();
    const bool inlined = state_.caller != 0;
    table_.rows_.push_back(
        {{inlined ? NameAt(first_name_ + state_.name) : "",
          &table_.files_[first_file_ + state_.file - 1], static_cast<uint32_t>(state_.line)},
         inlined ? row - state_.rows + state_.caller - 1 : LineTable::kNone});
    ++state_.rows;
    table_.starts_[state_.section].push_back({state_.address, row});
  }

  // A line is worth having without its function's name.
  std::string_view NameAt(uint64_t offset) {
    const auto [entry, is_new] = known_names_.try_emplace(offset);
    if (is_new && offset < names_.size()) entry->second = TextAt(names_, offset);
    return entry->second;
  }

  LineTable& table_;
  std::string_view section_;
  std::string_view names_;
  std::unordered_map<uint64_t, Cubin::Relocation> relocations_;
  std::unordered_map<uint64_t, std::string_view> known_names_;
  uint64_t address_unit_ = 1;
  uint64_t line_base_ = 0;
  uint64_t line_range_ = 1;
  std::string_view operand_counts_;
  size_t first_file_ = 0;
  uint64_t first_name_ = 0;
  State state_;
};

LineTable::LineTable(const Cubin& cubin) {
  const Cubin::Section* section = cubin.FindSection(".debug_line");
  if (section == nullptr) return;
  LineProgram(cubin, *section, *this).Run();
  for (auto& [index, starts] : starts_) {
    // Of those at one address the last counts, and one sequence may begin where another ends.
    std::ranges::stable_sort(starts, {}, [](const Start& start) {
      return std::pair(start.address, start.row != kNone);
    });
  }
}

std::vector<SourcePlace> LineTable::At(uint32_t section, uint64_t address) const {
  std::vector<SourcePlace> places;
  const auto starts = starts_.find(section);
  if (starts == starts_.end()) return places;
  const auto next = std::ranges::upper_bound(starts->second, address, {}, &Start::address);
  size_t row = next == starts->second.begin() ? kNone : std::prev(next)->row;
  for (; row != kNone && places.size() < kDeepestInlining; row = rows_[row].caller) {
    places.push_back(rows_[row].place);
  }
  return places;
}

}  // namespace wg::symbols
