#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "nvidia/counters/catalog.h"

namespace wg::nvidia {

struct PmBatch {
  struct Span {
    int64_t start_ns, end_ns;  // On the wall clock.
  };

  std::vector<Span> spans;
  std::vector<double> values;  // Of each metric, sample after sample.
  size_t incomplete = 0;       // Further samples, which lack the counts of some unit.
  bool cut = false;            // There were more than a batch holds, and CUPTI dropped the rest.
  bool overflowed = false;     // The GPU's buffer did, and takes no more.
};

// Has a GPU note its counters at a fixed interval, whichever process the work belongs to. It needs
// no context, and holds the GPU's counters while it lives. Everything throws a CounterError.
class PmSampler {
 public:
  // The plan must have one pass.
  PmSampler(const MetricPlan& plan, size_t ordinal, int64_t interval_ns);

  void Start();
  void Stop();
  // All samples since the last call.
  PmBatch Take();

 private:
  const MetricPlan& plan_;
  const CounterApi& api_;
  std::shared_ptr<void> object_;
  std::string image_;
  std::string empty_image_;  // Copying it is faster than asking CUPTI for another.
};

}  // namespace wg::nvidia
