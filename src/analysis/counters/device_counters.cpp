#include "analysis/counters/device_counters.h"

#include <fmt/core.h>

#include "analysis/table/units.h"
#include "model/time_order.h"

namespace wg::analysis {
namespace {

using enum Meaning;
using store::kNullReal;

constexpr double kActivePercent = 1;

std::string Describe(const DeviceFigures& figures) {
  std::string text;
  const auto add = [&](double value, std::string (*format)(double), std::string_view words) {
    if (!std::isnan(value)) text += fmt::format(fmt::runtime(words), format(value));
  };
  add(figures.sm_share, FormatShare, ", SMs {}");
  add(figures.occupancy, FormatShare, ", occupancy {}");
  add(figures.tensor_share, FormatShare, ", tensor pipes {}");
  add(figures.dram_rate, FormatRate, ", DRAM {}");
  add(figures.dram_share, FormatShare, " ({} of the peak)");
  add(figures.l2_hit_rate, FormatShare, ", L2 hit rate {} (an estimate)");
  add(figures.pcie_rate, FormatRate, ", PCIe {}");
  if (figures.nvlink_rate >= 1e6) add(figures.nvlink_rate, FormatRate, ", NVLink {}");
  return text.empty() ? "see the samples view" : text.substr(text.starts_with(',') ? 2 : 1);
}

}  // namespace

void DeviceCounters::Add(const store::SampleRow& row) {
  if (!IsCounter(row)) return;
  Device& device = devices_[row.device];
  device.frame.Add(row, [&](const Frame& ended) { device.Add(ended); });
}

void DeviceCounters::Device::Add(const Frame& ended) {
  if (!ended.sampled()) return;
  const size_t count = ended.series.size();
  while (meanings.size() < count) meanings.push_back(MeaningOf(ended.series[meanings.size()].name));
  bool can_tell = false, works = false;
  for (size_t i = 0; i < count; ++i) {
    if (meanings[i] != kSmActive && meanings[i] != kDramBusy) continue;
    can_tell = true;
    works |= ended.series[i].value >= kActivePercent;
  }
  const auto add_to = [&](Sums& sums) {
    AddTo(sums.time_ns, ended.length_ns());
    sums.series.resize(count);
    for (size_t i = 0; i < count; ++i) {
      if (std::isnan(ended.series[i].value)) continue;
      const auto weight = static_cast<double>(ended.length_ns());
      sums.series[i].first += ended.series[i].value * weight;
      sums.series[i].second += weight;
    }
  };
  add_to(all);
  if (works || !can_tell) add_to(active);
}

DeviceFigures DeviceCounters::Device::Figures(const Sums& sums) const {
  const auto of = [&](Meaning meaning) {
    double total = kNullReal;
    for (size_t i = 0; i < sums.series.size(); ++i) {
      if (meanings[i] != meaning) continue;
      total = (std::isnan(total) ? 0 : total) + sums.series[i].first / sums.series[i].second;
    }
    return total;
  };
  return {.time_ns = sums.time_ns,
          .sm_share = of(kSmActive) / 100,
          .occupancy = of(kOccupancy) / 100,
          .tensor_share = of(kTensorBusy) / 100,
          .dram_rate = of(kDramReadRate) + of(kDramWriteRate),
          .dram_share = of(kDramBusy) / 100,
          .l2_rate = of(kL2Rate),
          .l2_hit_rate = EstimatedHitRate(of(kDramReadRate), of(kL2Rate)),
          .pcie_rate = of(kPcieRate),
          .nvlink_rate = of(kNvlinkRate)};
}

void DeviceCounters::ClearSums() {
  for (auto& [number, device] : devices_) device.all = device.active = {};
}

DeviceFigures DeviceCounters::FiguresOf(int64_t device) const {
  const auto found = devices_.find(device);
  return found == devices_.end() ? Device().Figures({}) : found->second.Figures(found->second.all);
}

std::vector<std::pair<std::string, double>> DeviceCounters::OtherMeans(int64_t device) const {
  std::vector<std::pair<std::string, double>> means;
  const auto found = devices_.find(device);
  if (found == devices_.end()) return means;
  const auto& sums = found->second.all.series;
  for (size_t i = 0; i < sums.size(); ++i) {
    if (found->second.meanings[i]) continue;
    means.emplace_back(found->second.frame.series[i].name, sums[i].first / sums[i].second);
  }
  return means;
}

std::vector<std::pair<std::string, std::string>> DeviceCounters::Lines(size_t most_devices) const {
  std::vector<std::pair<std::string, std::string>> lines;
  size_t working = 0;
  for (const auto& [number, device] : devices_) {
    if (device.active.time_ns == 0 || ++working > most_devices) continue;
    lines.emplace_back("Counters", fmt::format("GPU {}, in the {} that it worked: {}", number,
                                               FormatDuration(device.active.time_ns),
                                               Describe(device.Figures(device.active))));
  }
  if (working > most_devices) {
    lines.emplace_back("Counters", fmt::format("and of {} more", working - most_devices));
  } else if (working == 0 && !devices_.empty()) {
    lines.emplace_back("Counters", "the GPUs were idle while sampled");
  }
  return lines;
}

Table DeviceCounters::AsTable() const {
  Table table({{"device"},
               {"sampled_ns", Unit::kDuration},
               {"active_ns", Unit::kDuration},
               {"sm_share", Unit::kShare},
               {"occupancy", Unit::kShare},
               {"tensor_share", Unit::kShare},
               {"dram_bytes_per_second", Unit::kRate},
               {"dram_share", Unit::kShare},
               {"l2_bytes_per_second", Unit::kRate},
               {"l2_hit_rate_estimate", Unit::kShare},
               {"pcie_bytes_per_second", Unit::kRate},
               {"nvlink_bytes_per_second", Unit::kRate}});
  for (const auto& [number, device] : devices_) {
    const DeviceFigures mean = device.Figures(device.active);
    table.Add({number, device.all.time_ns, mean.time_ns, mean.sm_share, mean.occupancy,
               mean.tensor_share, mean.dram_rate, mean.dram_share, mean.l2_rate, mean.l2_hit_rate,
               mean.pcie_rate, mean.nvlink_rate});
  }
  return table;
}

DeviceCounters DeviceCountersOf(const Selection& selection) {
  using store::SampleRow;
  DeviceCounters counters;
  RowsInOrder<SampleRow>(selection.Without(~(kByTime | kByDevice)), store::kAllColumns,
                         &SampleRow::time_ns)
      .ForEach([&](const Timed<SampleRow>& timed) { counters.Add(timed.row); });
  return counters;
}

}  // namespace wg::analysis
