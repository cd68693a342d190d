// Simulates a training job with data, tensor and pipeline parallelism. It shares no code with the
// replay, so it can judge that.
#pragma once

#include <cstdint>
#include <functional>

#include "store/row_sink.h"

namespace wg::generate {

struct ParallelJob {
  enum class Fault : uint8_t { kNone, kHostDelay, kSlowGpu, kExtraWork };
  // What the trace says of a collective: as a recording does, as PyTorch's file, or only its
  // kernel.
  enum class Detail : uint8_t { kSequence, kCommunicator, kKernel };

  int64_t ranks() const { return data * tensor * stages; }
  int64_t hosts() const { return (ranks() + ranks_on_host - 1) / ranks_on_host; }

  int64_t data = 2, tensor = 1, stages = 1;
  int64_t ranks_on_host = 8;
  int64_t steps = 10, micro_batches = 4, layers = 2;
  int64_t kernel_ns = 300'000;
  double bytes_per_second = 50e9;
  bool overlaps = true;  // The gradients' all-reduces run beside the backward pass.
  Detail detail = Detail::kSequence;
  int64_t most_skew_ns = 0;  // Of a host's wall clock.
  double most_drift = 0;
  uint64_t seed = 1;  // Of the noise, which a fault leaves as it is.

  Fault fault = Fault::kNone;
  int64_t late_rank = 0;  // With `moves`, it is another in each step.
  bool moves = false;
  int64_t busy_rank = -1;  // It has extra work on its GPU, beside the other's fault.
  int64_t every = 1;       // The fault comes in every so many steps.
  double severity = 0.3;   // As a share of a step's kernel time.
};

// Gives each host's rows to its sink, if there are sinks. Returns the mean time of a step.
int64_t Simulate(const ParallelJob& job,
                 const std::function<store::RowSink&(int64_t host)>& sinks = {});

}  // namespace wg::generate
