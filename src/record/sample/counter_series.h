#pragma once

#include <cstdint>
#include <vector>

#include "nvidia/counters/pm_sampler.h"
#include "record/assemble/process_scope.h"

namespace wg::record {

// Turns one GPU's samples into rows of `samples`. Counts become rates, so that a value can stand
// until the next as in any other series, and an idle GPU takes few rows.
class CounterSeries {
 public:
  CounterSeries(RunScope& run, int64_t device, const std::vector<nvidia::Metric>& metrics,
                int64_t interval_ns);

  // `wall_lead_ns` is the wall clock less the trace's.
  void Add(const nvidia::PmBatch& batch, int64_t wall_lead_ns);
  // Breaks the series off after the last sample.
  void Close();

 private:
  struct Series {
    std::string name, unit;
    bool is_count;
    double value = store::kNullReal;
  };

  void Write(Series& series, int64_t time_ns, double value);

  RunScope& run_;
  int64_t device_;
  int64_t interval_ns_;
  std::vector<Series> series_;
  int64_t end_ns_ = 0;
  int64_t wall_end_ns_ = 0;
  int64_t repeated_ns_ = 0;
};

}  // namespace wg::record
