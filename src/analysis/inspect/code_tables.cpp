// The tables with a row for each line, block or instruction.
#include <algorithm>
#include <cmath>

#include "analysis/inspect/causes.h"
#include "analysis/inspect/ranking.h"
#include "analysis/inspect/tables.h"

namespace wg::analysis {
namespace {

using enum Priority;
using store::Text;

constexpr double kNotableShare = 0.01;
constexpr size_t kTabWidth = 4;
// Source text is stored with a margin of this many lines.
constexpr int kMarginLines = 3;
constexpr int kLongestFilledGap = 20;

// Most rows have few samples, so text flags only those that might be taken for findings.
Text Caveat(const Cost& cost) {
  const bool few = cost.samples() != kNull && cost.samples() < kFewSamples;
  return few && cost.share() >= kNotableShare ? "few samples" : "";
}

// A line may be blank, which is not the same as not stored.
Value TextOf(const Texts& texts, const SourceLine& line, bool indented, std::string& spelt) {
  const auto found = texts.find(line);
  if (found == texts.end()) return {};
  spelt.clear();
  for (const char letter : found->second) {
    if (spelt.empty() && !indented && (letter == ' ' || letter == '\t')) continue;
    letter == '\t' ? spelt.append(kTabWidth - spelt.size() % kTabWidth, ' ') : spelt += letter;
  }
  return spelt;
}

// The lines with code, and the stored ones around and between them.
std::map<SourceLine, const LineCost*> Annotated(const std::vector<LineCost>& lines,
                                                const Texts& texts) {
  std::map<SourceLine, const LineCost*> shown;
  for (const LineCost& line : lines) shown[line.line] = &line;
  for (const LineCost& line : lines) {
    const auto [file, number] = line.line;
    if (number < 1 || number > INT32_MAX) continue;
    auto next = shown.upper_bound(line.line);
    while (next != shown.end() && next->second == nullptr) ++next;
    const bool is_near = next != shown.end() && next->first.file == file &&
                         next->first.line <= number + kLongestFilledGap;
    for (int64_t other = number; is_near && other < next->first.line; ++other) {
      if (texts.contains({file, other})) shown.try_emplace({file, other});
    }
    // A blank line is likely to end the function.
    for (const int step : {-1, 1}) {
      for (int distance = 1; distance <= kMarginLines; ++distance) {
        const auto text = texts.find({file, number + step * distance});
        if (text == texts.end() || text->second.empty()) break;
        shown.try_emplace(text->first);
      }
    }
  }
  return shown;
}

std::string InlinedAt(const InspectedInstruction& instruction) {
  std::string chain;
  const auto own = std::ranges::find(instruction.places, instruction.own_line());
  for (auto site = own; site != instruction.places.end(); ++site) {
    if (site != own) chain += (chain.empty() ? "" : " < ") + PlaceText(*site);
  }
  return chain;
}

std::vector<Cost> Pick(const InspectedKernel& kernel, Instructions which) {
  std::vector<Cost> costs = RankInstructions(kernel);
  if (which == Instructions::kAllByAddress) {
    std::ranges::sort(costs, {}, [](const Cost& cost) { return cost.costliest()->row.address; });
  } else if (which == Instructions::kMemoryByWait) {
    std::erase_if(costs, [](const Cost& it) {
      return std::isnan(it.wait_cycles()) && !(it.memory_share() > 0);
    });
    std::ranges::stable_sort(costs, std::greater(), [](const Cost& it) {
      return it.samples() > 0 ? it.memory_share() * static_cast<double>(it.samples()) : 0;
    });
  }
  return costs;
}

}  // namespace

Table LinesTable(Kernels kernels, const Texts& texts) {
  Table table({KernelColumn(kernels),
               {"file", Unit::kPlain, kDataOnly},
               {"line", Unit::kPlain, kDataOnly},
               {"cycles", Unit::kCount, kUnlessEmpty},
               {"instructions", Unit::kCount, kUnlessEmpty},
               {"memory_latency_cycles", Unit::kCount, kUnlessEmpty},
               VariantColumn(kernels),
               {"share", Unit::kShare, kEssential},
               {"samples", Unit::kCount, kUnlessEmpty},
               {"place", Unit::kPlain, kEssential},
               {"cause", Unit::kPlain, kUnlessZero},
               {"caveat", Unit::kPlain, kUnlessZero},
               {"self_cycles", Unit::kCount, kDetail},
               {"sectors_ratio", Unit::kReal, kDetail},
               {"bank_conflict_ratio", Unit::kReal, kDetail},
               {"active_threads", Unit::kReal, kDetail},
               {"few_samples", Unit::kPlain, kDataOnly},
               {"stall", Unit::kPlain, kDetail},
               {"text", Unit::kProse, kDetail}});
  std::string spelt;
  for (const InspectedKernel& kernel : kernels) {
    for (const auto& [line, own, cost] : RankLines(kernel)) {
      table.Add({kernel.name, line.file, line.line, Whole(cost.cycles()),
                 Whole(cost.instructions()), Whole(cost.memory_cycles()), kernel.variant,
                 cost.share(), cost.samples(), PlaceText(line), Text(CauseOf(cost).name),
                 Caveat(cost), Whole(own.cycles()), cost.sectors_ratio(),
                 cost.bank_conflict_ratio(), cost.active_threads(), cost.few_samples(),
                 Text(TopStall(cost)), TextOf(texts, line, false, spelt)});
    }
  }
  return table;
}

Table SourceTable(Kernels kernels, const Texts& texts) {
  // The text needs the room, so only the figure behind the share stands beside it.
  const bool by_counts =
      std::ranges::any_of(kernels, [](auto& it) { return it.mode == "instcount"; });
  Table table =
      KernelTable(kernels, {{"file", Unit::kPlain, kDataOnly},
                            {"line", Unit::kPlain, kDataOnly},
                            {"place", Unit::kPlain, kEssential},
                            {"share", Unit::kShare, kEssential},
                            {"cycles", Unit::kCount, kDataOnly},
                            {"instructions", Unit::kCount, by_counts ? kNormal : kDataOnly},
                            {"samples", Unit::kCount, by_counts ? kDataOnly : kNormal},
                            {"cause", Unit::kPlain, kUnlessZero},
                            {"text", Unit::kProse, kEssential}});
  std::string spelt;
  for (const InspectedKernel& kernel : kernels) {
    const std::vector<LineCost> lines = RankLines(kernel);
    for (const auto& [line, code] : Annotated(lines, texts)) {
      const Value text = TextOf(texts, line, true, spelt);
      if (code == nullptr) {
        table.Add({kernel.name,
                   kernel.variant,
                   line.file,
                   line.line,
                   PlaceText(line),
                   {},
                   {},
                   {},
                   {},
                   {},
                   text});
        continue;
      }
      const Cost& cost = code->total;
      table.Add({kernel.name, kernel.variant, line.file, line.line, PlaceText(line), cost.share(),
                 Whole(cost.cycles()), Whole(cost.instructions()), cost.samples(),
                 Text(CauseOf(cost).name), text});
    }
  }
  return table;
}

Table BlocksTable(Kernels kernels) {
  Table table = KernelTable(kernels, {{"block", Unit::kPlain, kDataOnly},
                                      {"end_address", Unit::kPlain, kDataOnly},
                                      {"addresses", Unit::kPlain, kEssential},
                                      {"file", Unit::kPlain, kDataOnly},
                                      {"line", Unit::kPlain, kDataOnly},
                                      {"place", Unit::kPlain, kUnlessZero},
                                      {"share", Unit::kShare, kEssential},
                                      {"cycles", Unit::kCount, kUnlessEmpty},
                                      {"executions", Unit::kCount, kUnlessEmpty},
                                      {"divergence", Unit::kShare, kUnlessEmpty},
                                      {"samples", Unit::kCount, kUnlessEmpty},
                                      {"instructions", Unit::kCount, kDetail},
                                      {"active_threads", Unit::kReal, kDetail},
                                      {"few_samples", Unit::kPlain, kDataOnly},
                                      {"caveat", Unit::kPlain, kUnlessZero},
                                      {"stall", Unit::kPlain, kDetail},
                                      {"cause", Unit::kPlain, kUnlessZero}});
  for (const InspectedKernel& kernel : kernels) {
    for (const auto& [first, last, line, cost] : RankBlocks(kernel)) {
      table.Add({kernel.name, kernel.variant, first, last,
                 AddressText(first) + "-" + AddressText(last), Text(line.file), line.line,
                 Text(PlaceText(line)), cost.share(), Whole(cost.cycles()),
                 Whole(cost.executions()), cost.divergence(), cost.samples(),
                 Whole(cost.instructions()), cost.active_threads(), cost.few_samples(),
                 Caveat(cost), Text(TopStall(cost)), Text(CauseOf(cost).name)});
    }
  }
  return table;
}

Table InstructionsTable(Kernels kernels, Instructions which) {
  const bool of_memory =
      which == Instructions::kMemoryByWait ||
      std::ranges::any_of(kernels, [](auto& it) { return it.mode == "memlatency"; });
  const Priority memory = of_memory ? kUnlessZero : kDetail,
                 other = of_memory ? kDetail : kUnlessEmpty;
  Table table = KernelTable(kernels, {{"address", Unit::kPlain, kDataOnly},
                                      {"pc", Unit::kPlain, kEssential},
                                      {"block", Unit::kPlain, kDataOnly},
                                      {"place", Unit::kPlain, kUnlessEmpty},
                                      {"share", Unit::kShare, kEssential},
                                      {"cycles", Unit::kCount, other},
                                      {"executions", Unit::kCount, other},
                                      {"samples", Unit::kCount, kUnlessEmpty},
                                      {"wait_cycles", Unit::kCount, memory},
                                      {"sectors_ratio", Unit::kReal, memory},
                                      {"bank_conflict_ratio", Unit::kReal, memory},
                                      {"cause", Unit::kPlain, kDetail},
                                      {"active_threads", Unit::kReal, kDetail},
                                      {"stall", Unit::kPlain, kDetail},
                                      {"memory_latency_cycles", Unit::kCount, kDataOnly},
                                      {"sectors", Unit::kCount, kDataOnly},
                                      {"ideal_sectors", Unit::kCount, kDataOnly},
                                      {"few_samples", Unit::kPlain, kDataOnly},
                                      {"caveat", Unit::kPlain, kUnlessZero},
                                      {"file", Unit::kPlain, kDataOnly},
                                      {"line", Unit::kPlain, kDataOnly},
                                      {"function", Unit::kName, kDataOnly},
                                      {"inlined_at", Unit::kPlain, kDataOnly},
                                      {"text", Unit::kProse, kUnlessZero}});
  for (const InspectedKernel& kernel : kernels) {
    for (const Cost& cost : Pick(kernel, which)) {
      const store::InstructionRow& row = cost.costliest()->row;
      const SourceLine line = cost.costliest()->own_line();
      table.Add({kernel.name,
                 kernel.variant,
                 row.address,
                 AddressText(row.address),
                 row.block,
                 Text(PlaceText(line)),
                 cost.share(),
                 Whole(cost.cycles()),
                 Whole(cost.executions()),
                 cost.samples(),
                 Whole(cost.wait_cycles()),
                 cost.sectors_ratio(),
                 cost.bank_conflict_ratio(),
                 Text(CauseOf(cost).name),
                 cost.active_threads(),
                 Text(TopStall(cost)),
                 Whole(cost.memory_cycles()),
                 Whole(cost.sectors()),
                 Whole(cost.ideal_sectors()),
                 cost.few_samples(),
                 Caveat(cost),
                 Text(line.file),
                 line.line,
                 row.function,
                 Text(InlinedAt(*cost.costliest())),
                 row.text});
    }
  }
  return table;
}

}  // namespace wg::analysis
