#include "analysis/table/units.h"
#include "analysis/totals/durations.h"
#include "analysis/views/views.h"
#include "model/ranges/name_sweep.h"

namespace wg::analysis {
namespace {

// A name gets the difference in a series' running total from its entering to its leaving.
class GpuTimeByName : public NameSweep {
 public:
  struct Total {
    WideSum ns = 0;
    int64_t kernels = 0;
  };

  KeyMap<1, Total> by_name;
  int64_t without_call = 0;
  int64_t untimed = 0;

 private:
  void Launch(const Work& work, const WorkMoments& moments) override {
    without_call += work.call_start_ns == kNull;
    untimed += work.call_start_ns != kNull && work.duration_ns() == kNull;
    NameSweep::Launch(work, moments);
  }
  void Add(size_t series, const Work& work) override {
    Total& total = Running(series);
    total.ns += OrElse(work.duration_ns(), 0);
    total.kernels += work.table == store::TableId::kernels;
  }
  void Enter(size_t series, uint32_t name) override { Book(Running(series), name, -1); }
  void Leave(size_t series, uint32_t name) override { Book(Running(series), name, +1); }

  void Book(const Total& running, uint32_t name, int sign) {
    Total& total = by_name[{name}];
    total.ns += sign * running.ns;
    total.kernels += sign * running.kernels;
  }
  Total& Running(size_t series) { return running_[{static_cast<int64_t>(series)}]; }

  KeyMap<1, Total> running_;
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
  gpu.Run(selection, selection.Without(kByTime));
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
