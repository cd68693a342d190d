#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "analysis/summary/run_totals.h"

namespace wg::cli {

// What `monitor` shows while it runs: a line for each GPU each second, on standard output.
class MonitorDisplay final : public store::RowSink {
 public:
  // `devices` are the ones to show; empty for all.
  explicit MonitorDisplay(std::set<int64_t> devices) : devices_(std::move(devices)) {}

  void Write(store::TableId table, const void* row, store::Revision revision) override;
  // The means since the last call.
  void Show(int64_t elapsed_ns);

  // Whether counters have begun to come, or are known not to.
  bool started() const { return refused_ || !recent_.empty(); }
  const analysis::RunTotals& totals() const { return totals_; }

 private:
  std::set<int64_t> devices_;
  analysis::RunTotals totals_;
  analysis::DeviceCounters recent_;
  std::map<int64_t, std::map<std::string, double, std::less<>>> state_;  // NVML's, by device.
  std::set<std::string> told_;
  bool refused_ = false;
  int64_t lines_ = 0;
};

}  // namespace wg::cli
