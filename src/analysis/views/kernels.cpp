#include "analysis/durations.h"
#include "analysis/views.h"

namespace wg::analysis {

Table KernelsView(const Selection& selection) {
  Table table({{"name", Unit::kName},
               {"calls", Unit::kCount, Priority::kEssential},
               {"total_ns", Unit::kDuration, Priority::kEssential},
               {"mean_ns", Unit::kDuration},
               {"median_ns", Unit::kDuration, Priority::kDetail},
               {"min_ns", Unit::kDuration, Priority::kDetail},
               {"max_ns", Unit::kDuration, Priority::kDetail},
               {"stddev_ns", Unit::kDuration, Priority::kDetail},
               {"untimed", Unit::kCount, Priority::kUnlessZero},
               {"share", Unit::kShare}});
  const auto kernels = MeasureDurations(selection, {store::TableId::kernels});
  int64_t all_ns = kNull;
  for (const DurationStats& kernel : kernels) AddTo(all_ns, kernel.total_ns);
  for (const DurationStats& kernel : kernels) {
    table.Add({kernel.name, kernel.count, kernel.total_ns, kernel.mean_ns(), kernel.median_ns,
               kernel.min_ns, kernel.max_ns, kernel.stddev_ns, kernel.missing,
               Ratio(kernel.total_ns, all_ns)});
  }
  if (selection.trace().RowCount(store::TableId::graphs) > 0) {
    table.notes.emplace_back("graphs were timed whole, so the kernels in them are not listed.");
  }
  return table;
}

}  // namespace wg::analysis
