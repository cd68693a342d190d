// Each device's sampled counters as a whole, kept up row by row in flat memory.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "analysis/counters/frames.h"
#include "analysis/counters/meanings.h"
#include "analysis/table/table.h"
#include "model/selection.h"

namespace wg::analysis {

// Means over some time. Shares go from 0 to 1, rates are bytes a second, and both may be null.
struct DeviceFigures {
  int64_t time_ns;
  double sm_share, occupancy, tensor_share;
  double dram_rate, dram_share, l2_rate, l2_hit_rate, pcie_rate, nvlink_rate;
};

class DeviceCounters {
 public:
  // Each device's rows must come in order of time. Other samples are ignored.
  void Add(const store::SampleRow& row);
  void ClearSums();

  // Over all the time that was sampled.
  DeviceFigures FiguresOf(int64_t device) const;
  // Of the metrics that the figures leave out.
  std::vector<std::pair<std::string, double>> OtherMeans(int64_t device) const;
  // Labels and texts for a summary, of the devices that worked.
  std::vector<std::pair<std::string, std::string>> Lines(size_t most_devices) const;
  Table AsTable() const;

  bool empty() const { return devices_.empty(); }

 private:
  struct Sums {
    int64_t time_ns = 0;
    std::vector<std::pair<double, double>> series;  // Value times weight, and weight.
  };
  struct Device {
    void Add(const Frame& ended);
    DeviceFigures Figures(const Sums& sums) const;

    Frame frame;
    std::vector<std::optional<Meaning>> meanings;  // By series.
    Sums all;
    Sums active;  // While its SMs or its memory had work.
  };

  std::map<int64_t, Device> devices_;
};

DeviceCounters DeviceCountersOf(const Selection& selection);

}  // namespace wg::analysis
