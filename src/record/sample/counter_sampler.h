#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>

#include "record/collector.h"
#include "record/sample/counter_series.h"
#include "record/sample/counter_threads.h"

namespace wg::record {

// Samples the GPUs' hardware counters into the trace. With an interval of 0 it does nothing.
class CounterSampler {
 public:
  CounterSampler(RunScope& run, const CounterSampling& options);
  ~CounterSampler();

  // Whether probes should wait to connect, lest their first kernels go unsampled.
  bool HoldsBack() const;
  // Writes what has come in. With a `job`, it also notes when other processes share a GPU.
  void Poll(const Collector* job);
  // Waits for the last samples.
  void Finish(const Collector* job);

 private:
  struct Gpu {
    int64_t number;
    CounterSeries series;
    int64_t others = 0;
  };

  void NoteUsers(const CounterThreads::Listed& listed);

  RunScope& run_;
  int64_t hold_until_ns_;
  std::shared_ptr<CounterThreads> threads_;
  std::map<size_t, Gpu> gpus_;  // By ordinal.
  std::map<size_t, CounterThreads::Listed> unjudged_;
  std::set<int64_t> own_pids_;
};

}  // namespace wg::record
