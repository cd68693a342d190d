// A made-up training job, for benchmarks and tests. Each step copies a batch in, runs layers of
// kernels while gradients are reduced on another stream, and waits for the loss. The host runs
// ahead of the device until the launch queue is full, and now and then waits for its input.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "store/row_sink.h"

namespace wg::generate {

struct JobOptions {
  uint64_t seed = 1;        // Changes only the noise.
  int64_t ranks = 1;        // Processes, each with a device of its own.
  std::string slow_kernel;  // Kernels with this in their name take `slow_percent` longer.
  int64_t slow_percent = 0;
};

// Adds whole steps (about 800 events a rank) until `enough(events so far)`. Returns that number.
int64_t GenerateJob(const JobOptions& options, const std::function<bool(int64_t)>& enough,
                    store::RowSink& sink);

}  // namespace wg::generate
