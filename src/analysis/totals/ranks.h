// People know a distributed job by its ranks, and a trace numbers its processes and devices.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "analysis/table/report.h"
#include "store/trace.h"

namespace wg::analysis {

class Ranks {
 public:
  explicit Ranks(const store::Trace& trace);

  // Of the processes that use each device, such as "3" or "0, 1".
  const std::map<int64_t, std::string>& ByDevice();

  // A table with the column `process` gets `rank` at its end. One with only `device` gets `ranks`.
  Table AddTo(Table table);
  void AddTo(Report& report);

 private:
  const store::Trace& trace_;
  std::map<int64_t, int64_t> by_process_;
  std::optional<std::map<int64_t, std::string>> by_device_;  // It takes a pass over the work.
};

}  // namespace wg::analysis
