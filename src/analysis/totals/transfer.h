#pragma once

#include <cstdint>

#include "analysis/model_names.h"

namespace wg::analysis {

// Adds up copies or migrations, of which some may lack their times or their size.
class Transfer {
 public:
  void Add(int64_t size_bytes, int64_t duration_ns, int64_t copies = 1) {
    count += copies;
    if (duration_ns == kNull) untimed += copies;
    AddTo(bytes, size_bytes);
    AddTo(total_ns, duration_ns);
    if (size_bytes == kNull || duration_ns == kNull) return;
    AddTo(measured_bytes_, size_bytes);
    AddTo(measured_ns_, duration_ns);
  }

  double bytes_per_second() const { return 1e9 * Ratio(measured_bytes_, measured_ns_); }

  int64_t count = 0;
  int64_t untimed = 0;  // Of those.
  int64_t bytes = kNull;
  int64_t total_ns = kNull;

 private:
  // Of those that have both.
  int64_t measured_bytes_ = kNull;
  int64_t measured_ns_ = kNull;
};

}  // namespace wg::analysis
