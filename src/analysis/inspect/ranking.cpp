#include "analysis/inspect/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace wg::analysis {
namespace {

std::vector<LineCost> RankLinesOf(const InspectedKernel& kernel,
                                  std::span<const InspectedInstruction> instructions) {
  std::map<SourceLine, LineCost> lines;
  for (const InspectedInstruction& instruction : instructions) {
    const SourceLine own = instruction.own_line();
    // A recursive function may be inlined at one line several times over.
    for (const SourceLine& place : std::set(instruction.places.begin(), instruction.places.end())) {
      LineCost& line =
          lines.try_emplace(place, LineCost{place, Cost(kernel), Cost(kernel)}).first->second;
      line.total.Add(instruction);
      if (place == own) line.own.Add(instruction);
    }
  }
  std::vector<LineCost> ranked;
  ranked.reserve(lines.size());
  for (auto& [place, line] : lines) ranked.push_back(std::move(line));
  std::ranges::stable_sort(ranked, std::greater(), [](const LineCost& line) {
    return std::tuple(line.own.weight(), line.total.weight(), line.own.samples());
  });
  return ranked;
}

}  // namespace

std::vector<LineCost> RankLines(const InspectedKernel& kernel) {
  return RankLinesOf(kernel, kernel.instructions);
}

std::vector<BlockCost> RankBlocks(const InspectedKernel& kernel) {
  std::vector<BlockCost> blocks;
  for (std::span rest = kernel.instructions; !rest.empty();) {
    const int64_t first = rest[0].row.block;
    const auto end = std::ranges::find_if(rest, [&](auto& it) { return it.row.block != first; });
    const std::span<const InspectedInstruction> instructions(rest.begin(), end);
    rest = rest.subspan(instructions.size());
    if (first == kNull) continue;
    const std::vector<LineCost> lines = RankLinesOf(kernel, instructions);
    BlockCost& block =
        blocks.emplace_back(BlockCost{first, instructions.back().row.address,
                                      lines.empty() ? SourceLine() : lines[0].line, Cost(kernel)});
    for (const InspectedInstruction& instruction : instructions) block.cost.Add(instruction);
  }
  std::ranges::stable_sort(blocks, std::greater(), [](auto& block) { return block.cost.weight(); });
  return blocks;
}

std::vector<Cost> RankInstructions(const InspectedKernel& kernel) {
  std::vector<Cost> costs;
  costs.reserve(kernel.instructions.size());
  for (const InspectedInstruction& it : kernel.instructions) costs.emplace_back(kernel).Add(it);
  std::ranges::stable_sort(costs, std::greater(), &Cost::weight);
  return costs;
}

std::string PlaceText(const SourceLine& line) {
  const std::string_view name = FileName(line.file);
  return line.line == kNull ? std::string(name) : fmt::format("{}:{}", name, line.line);
}

std::string AddressText(int64_t address) {
  return address == kNull ? "" : fmt::format("{:#06x}", address);
}

}  // namespace wg::analysis
