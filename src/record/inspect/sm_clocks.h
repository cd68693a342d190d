#pragma once

#include <cstdint>
#include <map>

#include "store/trace.h"

namespace wg::record {

// How fast each GPU's multiprocessors ran, which turns a kernel's time into cycles.
class SmClocks {
 public:
  struct Estimate {
    double cycles;        // NaN if not known.
    bool clock_was_read;  // Else the peak clock stands for it.
  };

  explicit SmClocks(const store::Trace& trace);

  // Of a launch that has its times, as it would run without being traced.
  Estimate CyclesOf(const store::KernelRow& launch) const;

 private:
  std::map<int64_t, std::map<int64_t, double>> read_ghz_;  // By device and time.
  std::map<int64_t, store::DeviceRow> devices_;
};

}  // namespace wg::record
