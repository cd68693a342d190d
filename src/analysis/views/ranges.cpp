#include <map>

#include "analysis/table/units.h"
#include "analysis/totals/durations.h"
#include "analysis/views/views.h"
#include "model/ranges/inherited_ranges.h"
#include "model/ranges/range_sweep.h"

namespace wg::analysis {
namespace {

// Charges work to the names of the ranges that hold it. Each thread keeps a running total of what
// it has launched, and a name gets the difference from its opening to its closing, so a launch
// costs the same however many ranges are open.
class GpuTimeByName {
 public:
  struct Total {
    WideSum ns = 0;
    int64_t kernels = 0;
  };

  void Open(const SweptRange& range) { Change(range, +1); }
  void Close(const SweptRange& range) { Change(range, -1); }

  void Launch(const Work& work) {
    if (work.call_start_ns == kNull) return void(++without_call);
    untimed += work.duration_ns() == kNull;
    for (const int64_t thread : {work.thread, kAnyThread}) {
      Total& total = launched_[{work.process, thread}];
      total.ns += OrElse(work.duration_ns(), 0);
      total.kernels += work.table == store::TableId::kernels;
    }
  }

  KeyMap<1, Total> by_name;
  int64_t without_call = 0;
  int64_t untimed = 0;

 private:
  using Threads = std::map<int64_t, int64_t>;  // How many ranges of one name each has open.

  void Change(const SweptRange& range, int step) {
    Threads& threads = open_[{range.process, range.name}];
    Book(range, threads, +1);
    threads[range.thread] += step;
    if (threads[range.thread] == 0) threads.erase(range.thread);
    Book(range, threads, -1);
    if (threads.empty()) open_.erase({range.process, range.name});
  }

  // Adds or takes off the running totals of the threads whose counting `range` can affect.
  void Book(const SweptRange& range, const Threads& threads, int sign) {
    const auto book = [&](int64_t thread) {
      const Total& launched = launched_[{range.process, thread}];
      Total& total = by_name[{range.name}];
      total.ns += sign * launched.ns;
      total.kernels += sign * launched.kernels;
    };
    if (threads.contains(kAnyThread)) {
      book(kAnyThread);
    } else if (range.thread == kAnyThread) {
      for (const auto& [thread, count] : threads) book(thread);
    } else if (threads.contains(range.thread)) {
      book(range.thread);
    }
  }

  KeyMap<2, Total> launched_;  // By process and thread.
  KeyMap<2, Threads> open_;    // By process and name.
};

}  // namespace

Table RangesView(const Selection& selection) {
  Table table({{"name", Unit::kName},
               {"calls", Unit::kCount, Priority::kEssential},
               {"total_ns", Unit::kDuration, Priority::kEssential},
               {"gpu_ns", Unit::kDuration, Priority::kEssential},
               {"kernels", Unit::kCount},
               {"mean_ns", Unit::kDuration},
               {"median_ns", Unit::kDuration, Priority::kDetail},
               {"min_ns", Unit::kDuration, Priority::kDetail},
               {"max_ns", Unit::kDuration, Priority::kDetail},
               {"unclosed", Unit::kCount, Priority::kUnlessZero}});
  const auto ranges = MeasureDurations(selection, {store::TableId::ranges});
  if (ranges.empty()) return table;

  // A range in the window keeps all of its work, however late that ran.
  GpuTimeByName gpu;
  SweepRanges(selection, selection.Without(kByTime), gpu);
  ForEachHeir(selection, selection.Without(kByTime), [&](const Heir& heir) {
    for (const uint32_t name : heir.inherited) {
      GpuTimeByName::Total& total = gpu.by_name[{name}];
      total.ns += OrElse(heir.work.duration_ns(), 0);
      total.kernels += heir.work.table == store::TableId::kernels;
    }
  });
  for (const DurationStats& range : ranges) {
    const GpuTimeByName::Total& work = gpu.by_name[{range.name.id}];
    table.Add({range.name, range.count + range.missing, range.total_ns, Clamped(work.ns),
               work.kernels, range.mean_ns(), range.median_ns, range.min_ns, range.max_ns,
               range.missing});
  }
  if (gpu.without_call > 0) {
    table.notes.push_back("no range holds " + Counted(gpu.without_call, "GPU event") +
                          " whose call is unknown.");
  }
  if (gpu.untimed > 0) {
    table.notes.push_back("the GPU time of ranges lacks " + Counted(gpu.untimed, "untimed event") +
                          ".");
  }
  return table;
}

}  // namespace wg::analysis
