// --dump-on-slow-step. It reads the trace back from its file on another thread, since the recorder
// has to drain the rings meanwhile, and so a step is just what it is in any other trace.
#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "analysis/stalls/slow_step_finder.h"
#include "record/dumps/dump_limit.h"
#include "record/dumps/recent_stretches.h"
#include "record/trace_output.h"

namespace wg::cli {

class SlowStepWatch {
 public:
  // `output` must outlive it.
  SlowStepWatch(const record::Options& options, record::TraceOutput& output);

  // After each flush. Tells the user what has been found. Only the last call waits for anything.
  void OnFlushed(int64_t now_ns, bool is_last);

 private:
  // Examines the trace up to `until_ns`. A failure ends the watch, and not the recording.
  void Look(const os::File& file, int64_t held_from_ns, int64_t until_ns, bool is_last);
  void Examine(const record::RecentStretches::Stretch& stretch, const os::File& file, bool is_last);
  void Dump(const record::RecentStretches::Stretch& stretch, const os::File& file,
            const analysis::SlowStep& slow, int64_t others);
  void AddTotals();
  void TellNews();

  record::TraceOutput& output_;
  const int64_t interval_ns_;
  const int64_t period_ns_;  // From one look to the next, at least.
  const int64_t lag_ns_;     // How far a look stays behind the present.

  // While a look runs, these are its own.
  record::RecentStretches stretches_;
  analysis::SlowStepFinder finder_;
  record::DumpLimit limit_;
  std::vector<std::string> news_;
  int64_t not_dumped_ = 0;
  std::optional<analysis::SlowStep> worst_not_dumped_;
  int64_t rest_ns_ = 0;  // From the start of the last look to that of the next.
  bool is_starved_ = false;
  bool has_failed_ = false;

  int64_t looked_ns_ = 0;
  std::future<void> looking_;  // Last, so that it is waited for first.
};

}  // namespace wg::cli
