#pragma once

#include <cstdint>
#include <map>

#include "store/trace.h"

namespace wg::record {

// How fast each GPU's multiprocessors ran, which turns a kernel's time into cycles.
class SmClocks {
 public:
  struct Reading {
    double ghz;     // NaN if not known.
    bool was_read;  // Else it is the peak clock.
  };

  explicit SmClocks(const store::Trace& trace);

  Reading At(int64_t device, int64_t time_ns) const;

 private:
  std::map<int64_t, std::map<int64_t, double>> read_ghz_;  // By device and time.
  std::map<int64_t, double> peak_ghz_;
};

}  // namespace wg::record
