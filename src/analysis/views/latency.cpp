#include "analysis/totals/durations.h"
#include "analysis/views/views.h"

namespace wg::analysis {

Table LatencyView(const Selection& selection) {
  std::vector<Column> columns({{"name", Unit::kName},
                               {"calls", Unit::kCount},
                               {"mean_ns", Unit::kDuration},
                               {"median_ns", Unit::kDuration, Priority::kEssential},
                               {"min_ns", Unit::kDuration, Priority::kDetail},
                               {"max_ns", Unit::kDuration},
                               {"unknown", Unit::kCount, Priority::kUnlessZero}});
  return Table::OfItems(
      std::move(columns),
      MeasureDurations(selection, {store::TableId::kernels, "call_start_ns", "start_ns"}),
      [](const DurationStats& wait, const RowVisitor& visit) {
        return Give({wait.name, wait.count, wait.mean_ns(), wait.median_ns, wait.min_ns,
                     wait.max_ns, wait.missing},
                    visit);
      });
}

}  // namespace wg::analysis
