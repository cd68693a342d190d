#pragma once

#include <string>
#include <vector>

#include "nvidia/counters/catalog.h"
#include "record/options.h"

namespace wg::record {

// The chips whose metrics a user may mean.
struct Chips {
  // It asks a child, so that this process can still fork: CUDA starts threads.
  static Chips Find(nvidia::Engine engine);

  // One for each kind of GPU here. With none, one for each chip that CUPTI knows, if there is a
  // CUPTI: enough to catch a misspelling.
  std::vector<nvidia::Catalog> catalogs;
  std::string refusal;  // Why there are no counters, if so.
};

// Throws a UsageError for metrics that cannot be sampled, or not together.
CounterSampling SamplingFor(const RecordConfig& config);

}  // namespace wg::record
