#include "analysis/counters/meanings.h"

#include <algorithm>
#include <utility>

#include "model/filter.h"

namespace wg::analysis {
namespace {

using enum Meaning;

constexpr std::pair<std::string_view, Meaning> kMeanings[] = {
    {"sm__cycles_active.avg.pct_of_peak_sustained_elapsed", kSmActive},
    {"sm__warps_active.avg.pct_of_peak_sustained_active", kOccupancy},
    {"sm__warps_active_realtime.avg.pct_of_peak_sustained_elapsed", kOccupancy},
    {"lts__t_sector_hit_rate.pct", kL2HitRate},
    {"dram__bytes.sum.pct_of_peak_sustained_elapsed", kDramBusy},
    {"lts__t_sectors.avg.pct_of_peak_sustained_elapsed", kL2Busy},
    {"l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed", kL1Busy},
    {"sm__inst_executed.avg.pct_of_peak_sustained_elapsed", kIssueBusy},
    {"sm__inst_executed_realtime.avg.pct_of_peak_sustained_elapsed", kIssueBusy},
    {"sm__pipe_tensor_cycles_active*.avg.pct_of_peak_sustained_elapsed", kTensorBusy},
    {"sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed", kFp64Busy},
    {"dram__bytes_*read.sum.per_second", kDramReadRate},
    {"dram__bytes_*write.sum.per_second", kDramWriteRate},
    {"lts__t_bytes.sum.per_second", kL2Rate},
    {"*pcie__read_bytes.sum.per_second", kPcieRate},
    {"*pcie__write_bytes.sum.per_second", kPcieRate},
    {"nvlrx__bytes.sum.per_second", kNvlinkRate},
    {"nvltx__bytes.sum.per_second", kNvlinkRate},
};

}  // namespace

std::optional<Meaning> MeaningOf(std::string_view metric) {
  for (const auto& [pattern, meaning] : kMeanings) {
    if (Matches(pattern, metric)) return meaning;
  }
  return std::nullopt;
}

double EstimatedHitRate(double dram_read, double l2_traffic) {
  return l2_traffic > 0 ? std::clamp(1 - dram_read / l2_traffic, 0.0, 1.0) : store::kNullReal;
}

bool IsTotal(std::string_view metric) {
  return metric.ends_with(".sum") || metric.ends_with(".avg") || metric.ends_with(".min") ||
         metric.ends_with(".max");
}

}  // namespace wg::analysis
