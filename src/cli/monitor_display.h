#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "cli/terminal_front_end.h"

namespace wg::cli {

// What `monitor` shows while it runs: a line for each GPU each second, on standard output.
class MonitorDisplay final : public TerminalFrontEnd {
 public:
  void OnGpusChosen(const std::set<int64_t>& devices) override { devices_ = devices; }
  void Write(store::TableId table, const void* row, store::Revision revision) override;
  // Shows the means of the last second.
  void OnProgress(const record::Progress& progress) override;

 private:
  std::set<int64_t> devices_;  // Empty for all.
  analysis::DeviceCounters recent_;
  std::map<int64_t, std::map<std::string, double, std::less<>>> state_;  // NVML's, by device.
  std::set<std::string> told_;
  int64_t shown_seconds_ = 0;
  int64_t lines_ = 0;
};

}  // namespace wg::cli
