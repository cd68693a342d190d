// Which of CUPTI's metrics stand for the things that summaries and verdicts speak of.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wg::analysis {

enum class Meaning : uint8_t {
  // Percentages.
  kSmActive,
  kOccupancy,
  kL2HitRate,
  kDramBusy,
  kL2Busy,
  kL1Busy,
  kIssueBusy,
  kTensorBusy,
  kFp64Busy,
  // Bytes a second. The metrics of one meaning add up.
  kDramReadRate,
  kDramWriteRate,
  kL2Rate,
  kPcieRate,
  kNvlinkRate,
};

std::optional<Meaning> MeaningOf(std::string_view metric);

// The share of L2 traffic that did not have to be read from DRAM. The true hit rate takes two
// passes, so it cannot be sampled.
double EstimatedHitRate(double dram_read, double l2_traffic);

// Whether its values add up over launches, as a count does and a rate or share does not.
bool IsTotal(std::string_view metric);

}  // namespace wg::analysis
