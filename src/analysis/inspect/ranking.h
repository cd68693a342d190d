// A kernel's lines and blocks, the costliest first by its mode.
#pragma once

#include <string>
#include <vector>

#include "analysis/inspect/cost.h"

namespace wg::analysis {

struct LineCost {
  SourceLine line;
  Cost own;    // Of the instructions whose own line it is.
  Cost total;  // With all that was inlined there.
};

struct BlockCost {
  int64_t first_address;
  int64_t last_address;
  SourceLine line;  // Its costliest.
  Cost cost;
};

std::vector<LineCost> RankLines(const InspectedKernel& kernel);
std::vector<BlockCost> RankBlocks(const InspectedKernel& kernel);
std::vector<Cost> RankInstructions(const InspectedKernel& kernel);

// "kernel.cu:12"; empty for no line.
std::string PlaceText(const SourceLine& line);
// "0x01a0"
std::string AddressText(int64_t address);

}  // namespace wg::analysis
