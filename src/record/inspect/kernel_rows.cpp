#include "record/inspect/kernel_rows.h"

#include <algorithm>
#include <set>

#include "record/inspect/charge.h"
#include "symbols/demangle.h"
#include "wire/harvest.h"

namespace wg::record {
namespace {

using store::kNull;
using symbols::kInstructionBytes;

class KernelWriter {
 public:
  KernelWriter(const MeasuredKernel& kernel, SourceKeeper& sources, store::RowSink& sink)
      : kernel_(kernel), sources_(sources), sink_(sink) {
    for (const CodeFigures* figures : {&kernel.samples, &kernel.counts}) {
      for (const auto& [name, series] : *figures) {
        for (const auto& [address, value] : series) unwritten_.insert(address);
      }
    }
  }

  void WritePart(const KernelCode::Part& part, const symbols::Listing& listing,
                 const symbols::LineTable* lines);
  // Those with figures that are in no listing. Returns their number.
  size_t WriteRest();
  bool has_lines() const { return has_lines_; }

 private:
  template <class Row>
  Row RowAt(uint64_t address) const {
    return {.kernel = kernel_.inspection.kernel,
            .process = kernel_.inspection.process,
            .code = kernel_.inspection.code,
            .address = static_cast<int64_t>(address)};
  }
  int64_t Count(std::string_view metric, uint64_t address) const;
  store::InstructionRow Counted(uint64_t address) const;
  void WritePlaces(const std::vector<symbols::SourcePlace>& places, std::string_view outermost,
                   store::InstructionRow& row);
  // The samples at `seen`, as those of the instruction at `address`.
  void WriteStalls(uint64_t seen, uint64_t address, const Charger* charger, uint64_t base);
  std::string_view NameOf(std::string_view symbol);

  const MeasuredKernel& kernel_;
  SourceKeeper& sources_;
  store::RowSink& sink_;
  std::set<uint64_t> unwritten_;
  std::map<std::string_view, std::string> names_;
  bool has_lines_ = false;
};

int64_t KernelWriter::Count(std::string_view metric, uint64_t address) const {
  const auto series = kernel_.counts.find(metric);
  if (series == kernel_.counts.end()) return 0;
  const auto found = series->second.find(address);
  return found != series->second.end() ? static_cast<int64_t>(found->second) : 0;
}

store::InstructionRow KernelWriter::Counted(uint64_t address) const {
  auto row = RowAt<store::InstructionRow>(address);
  if (kernel_.counts.empty()) return row;
  row.executions = Count(wire::kExecutions, address);
  row.thread_executions = Count(wire::kThreadExecutions, address);
  row.enabled_executions = Count(wire::kEnabledExecutions, address);
  const auto if_any = [&](const char* metric) {
    const int64_t count = Count(metric, address);
    return count != 0 ? count : kNull;
  };
  row.sectors = if_any(wire::kGlobalSectors);
  row.ideal_sectors = if_any(wire::kIdealSectors);
  // CUPTI has no ideal for local memory, so an access that mixes the two has none either.
  if (const int64_t local = Count(wire::kLocalSectors, address); local != 0) {
    row.sectors = local + Count(wire::kGlobalSectors, address);
    row.ideal_sectors = kNull;
  }
  row.wavefronts = if_any(wire::kWavefronts);
  row.ideal_wavefronts = if_any(wire::kIdealWavefronts);
  return row;
}

// A function that is not inlined may have a copy in each caller, named $CALLER$CALLEE.
std::string_view KernelWriter::NameOf(std::string_view symbol) {
  const auto [entry, is_new] = names_.try_emplace(symbol);
  if (is_new) {
    entry->second =
        symbols::Demangle(symbol.starts_with('$') ? symbol.substr(symbol.rfind('$') + 1) : symbol);
    entry->second.resize(std::min(entry->second.size(), store::kMaxTextBytes));
  }
  return entry->second;
}

void KernelWriter::WritePlaces(const std::vector<symbols::SourcePlace>& places,
                               std::string_view outermost, store::InstructionRow& row) {
  row.function = NameOf(outermost);
  for (size_t depth = 0; depth < places.size(); ++depth) {
    const symbols::SourcePlace& place = places[depth];
    auto site = RowAt<store::CallSiteRow>(row.address);
    site.depth = static_cast<int64_t>(depth);
    site.function = NameOf(depth + 1 == places.size() ? outermost : place.function);
    site.file = sources_.Want(row.process, place);
    site.line = place.line != 0 ? place.line : kNull;
    if (depth > 0) {
      sink_.Add(site);
    } else {
      std::tie(row.function, row.file, row.line) = std::tie(site.function, site.file, site.line);
      has_lines_ = true;
    }
  }
}

void KernelWriter::WriteStalls(uint64_t seen, uint64_t address, const Charger* charger,
                               uint64_t base) {
  for (const auto& [reason, series] : kernel_.samples) {
    const auto found = series.find(seen);
    if (found == series.end()) continue;
    const auto index = static_cast<uint32_t>((address - base) / kInstructionBytes);
    for (const Charge& charge : charger != nullptr ? charger->Split(index, reason, found->second)
                                                   : std::vector<Charge>{{{}, found->second}}) {
      auto row = RowAt<store::StallRow>(address);
      row.reason = reason;
      row.samples = static_cast<int64_t>(charge.samples);
      if (charge.cause)
        row.cause_address = static_cast<int64_t>(base + *charge.cause * kInstructionBytes);
      sink_.Add(row);
    }
  }
}

void KernelWriter::WritePart(const KernelCode::Part& part, const symbols::Listing& listing,
                             const symbols::LineTable* lines) {
  const auto address_of = [&](size_t index) {
    return static_cast<int64_t>(part.base + index * kInstructionBytes);
  };
  std::vector<Activity> activity;
  for (size_t i = 0; i < listing.size() && !kernel_.counts.empty(); ++i) {
    const store::InstructionRow row = Counted(address_of(i));
    const auto or_zero = [](int64_t count) -> uint64_t { return std::max<int64_t>(count, 0); };
    activity.push_back({or_zero(row.executions), or_zero(row.sectors), or_zero(row.wavefronts)});
  }
  const Charger charger(listing, activity);
  std::map<uint64_t, std::string_view> functions{{0, kernel_.code->symbol}};
  for (const symbols::Cubin::Symbol& symbol : kernel_.code->cubin->symbols()) {
    if (symbol.is_function && symbol.section == part.section)
      functions[symbol.offset] = symbol.name;
  }

  int64_t block = kNull;
  for (uint32_t i = 0; i < listing.size(); ++i) {
    const symbols::Instruction& instruction = listing[i];
    const uint64_t offset = uint64_t{i} * kInstructionBytes;
    store::InstructionRow row = Counted(address_of(i));
    if (instruction.begins_block) block = row.address;
    row.text = instruction.text;
    row.opcode = instruction.opcode;
    row.category = instruction.category;
    row.memory = instruction.memory;
    row.block = block;
    if (!instruction.targets.empty()) row.target = address_of(instruction.targets[0]);
    if (row.category == "load" && (row.memory == "global" || row.memory == "generic")) {
      if (const auto load = charger.AddressLoad(i)) row.address_load = address_of(*load);
    }
    WritePlaces(
        lines != nullptr ? lines->At(part.section, offset) : std::vector<symbols::SourcePlace>(),
        std::prev(functions.upper_bound(offset))->second, row);
    sink_.Add(row);
    WriteStalls(row.address, row.address, &charger, part.base);
    unwritten_.erase(row.address);
  }
  // A warp that is leaving may be seen in the padding after the last instruction.
  const uint64_t end = address_of(listing.size());
  const uint64_t padded_end =
      part.base + kernel_.code->cubin->sections()[part.section].bytes.size();
  if (!listing.empty() && end < padded_end && unwritten_.erase(end) > 0) {
    WriteStalls(end, end - kInstructionBytes, &charger, part.base);
  }
}

size_t KernelWriter::WriteRest() {
  for (const uint64_t address : unwritten_) {
    sink_.Add(Counted(address));
    WriteStalls(address, address, nullptr, 0);
  }
  return unwritten_.size();
}

}  // namespace

bool WriteKernelRows(const MeasuredKernel& kernel, CodeLibrary& library, SourceKeeper& sources,
                     store::RowSink& sink, InspectionNotes& notes) {
  sink.Add(kernel.inspection);
  KernelWriter writer(kernel, sources, sink);
  const KernelCode& code = *kernel.code;
  for (const KernelCode::Part& part : code.parts) {
    writer.WritePart(part, library.ListingOf(code, part), library.LinesOf(code));
  }
  if (const size_t strays = writer.WriteRest(); strays > 0 && code.cubin != nullptr) {
    notes.Count({kInfo, "address_outside_code",
                 "These addresses have samples or counts, but no instruction in their cubin."},
                static_cast<int64_t>(strays));
  }
  return writer.has_lines();
}

}  // namespace wg::record
