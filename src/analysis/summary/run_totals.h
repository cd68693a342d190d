// What a summary needs, kept up row by row in flat memory. The recorder feeds one as it writes, so
// the summary is ready when the target ends, however large the trace.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/counters/device_counters.h"
#include "analysis/totals/activity.h"
#include "analysis/totals/diagnostics.h"
#include "analysis/totals/kernel_totals.h"
#include "analysis/totals/transfer.h"
#include "store/row_sink.h"

namespace wg::analysis {

class RunTotals final : public store::RowSink {
 public:
  struct Run {
    std::string name, command, host, source;
    int64_t exit_code, signal;
    bool ended;
  };
  struct Process {
    int64_t pid = kNull, rank = kNull, end_ns = kNull;
    std::string name;
    bool abrupt = false;
  };
  // An API call that never returned.
  struct UnfinishedCall {
    std::string name;
    int64_t process, thread, start_ns;
  };
  struct Cost {
    int64_t count = kNull, total_ns = kNull;
    std::string method;
  };

  // Rows that are still open are ignored: each comes again as final.
  void Write(store::TableId table, const void* row, store::Revision revision) override;

  // Rows alone do not tell how much was observed. If this is true, shares need Measure.
  bool may_be_partly_observed() const;
  // Reads the work of the trace that the rows are from, which also makes busy times exact.
  void Measure(const Selection& selection);

  int64_t origin_ns() const { return extent.empty() ? 0 : extent.start_ns; }
  bool is_of_span() const { return window.start_ns != -kNever || window.end_ns != kNever; }
  int64_t duration_ns() const {
    return Elapsed(std::max(extent.start_ns, window.start_ns),
                   std::min(extent.end_ns, window.end_ns));
  }

  std::vector<Run> runs;
  TimeSpan extent;
  TimeSpan window{-kNever, kNever};  // Of a filter.
  std::map<int64_t, Process> processes;
  std::map<Key<2>, std::string> thread_names;  // By process and thread; the first few thousand.
  std::map<int64_t, std::string> device_names;
  std::map<int64_t, std::string> device_ranks;  // Only from a stored trace, as is the next.
  bool is_filtered = false;
  bool has_unread_work = false;  // In the file that was imported.
  std::map<Key<1>, Activity> devices;
  KernelTotals kernels;
  std::map<std::string, Transfer, std::less<>> copies;  // By direction.
  int64_t calls = 0;
  int64_t ranges = 0;
  bool has_collectives = false;                  // Only while recording.
  bool ran_out_of_memory = false;                // Likewise.
  std::vector<UnfinishedCall> unfinished_calls;  // The first few thousand.
  int64_t unlisted_calls = 0;                    // The rest of those.
  std::map<std::string, Cost> costs;             // By name.
  std::set<int64_t> paying_processes;
  // The windows of all processes, or else those of single ones, which lie within the former.
  int64_t windows = 0;
  IntervalUnion captured{1 << 12};  // Those that have ended.
  bool windows_are_of_all = false;
  IntervalUnion unobserved{1 << 12};  // In any process, while capture was on.
  bool has_unobserved_rows = false;
  // Set by Measure.
  int64_t unobserved_ns = kNull;
  int64_t observed_cost_ns = kNull;  // If some time was unobserved, or lies outside the span.
  DeviceCounters sampled_counters;
  int64_t exact_counters = 0;
  Diagnostics diagnostics{kMostDiagnostics};

 private:
  static constexpr size_t kMostDiagnostics = 1000;

  void Take(const store::RunRow& row);
  void Take(const store::WindowRow& row);
  void Take(const store::UnobservedRow& row);
  void Take(const store::CostRow& row);
  void Take(const store::CallRow& row);
  void Take(const store::CopyRow& row);
  template <class Row>
  const Row& TakeWork(const void* row);

  bool has_window_rows_ = false;
};

// The same from a stored trace. It is measured.
RunTotals TotalsOf(const Selection& selection);

}  // namespace wg::analysis
