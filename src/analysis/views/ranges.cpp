#include "analysis/table/units.h"
#include "analysis/totals/durations.h"
#include "analysis/totals/range_totals.h"
#include "analysis/views/views.h"

namespace wg::analysis {

Table RangesView(const Selection& selection) {
  std::vector<Column> columns({{"name", Unit::kName},
                               {"calls", Unit::kCount, Priority::kEssential},
                               {"total_ns", Unit::kDuration, Priority::kEssential},
                               {"gpu_ns", Unit::kDuration, Priority::kEssential},
                               {"kernels", Unit::kCount},
                               {"mean_ns", Unit::kDuration},
                               {"median_ns", Unit::kDuration, Priority::kDetail},
                               {"min_ns", Unit::kDuration, Priority::kDetail},
                               {"max_ns", Unit::kDuration, Priority::kDetail},
                               {"unclosed", Unit::kCount, Priority::kUnlessZero}});
  auto ranges = MeasureDurations(selection, {store::TableId::ranges});
  if (ranges.empty()) return Table(std::move(columns));

  // A range in the window keeps all of its work, however late that ran.
  const auto gpu = std::make_shared<const RangeTotals>(
      SumByRange(selection, selection.Without(kByTime), TimeOf::kAllWork));
  const auto make_row = [gpu](const DurationStats& range, const RowVisitor& visit) {
    const RangeTotals::Total& work = gpu->Of(range.name.id);
    return Give(
        {range.name, range.count + range.missing, range.total_ns, Clamped(work.ns), work.kernels,
         range.mean_ns(), range.median_ns, range.min_ns, range.max_ns, range.missing},
        visit);
  };
  Table table = Table::OfItems(std::move(columns), std::move(ranges), make_row);
  if (gpu->without_call > 0) {
    table.notes.push_back("no range holds " + Counted(gpu->without_call, "GPU event") +
                          " whose call is unknown.");
  }
  if (gpu->untimed > 0) {
    table.notes.push_back("the GPU time of ranges lacks " + Counted(gpu->untimed, "untimed event") +
                          ".");
  }
  return table;
}

}  // namespace wg::analysis
