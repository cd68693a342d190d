#include "analysis/totals/durations.h"
#include "analysis/views/views.h"

namespace wg::analysis {

Table ApiView(const Selection& selection) {
  std::vector<Column> columns({{"api"},
                               {"name", Unit::kName, Priority::kEssential},
                               {"calls", Unit::kCount, Priority::kEssential},
                               {"total_ns", Unit::kDuration, Priority::kEssential},
                               {"mean_ns", Unit::kDuration},
                               {"median_ns", Unit::kDuration, Priority::kDetail},
                               {"min_ns", Unit::kDuration, Priority::kDetail},
                               {"max_ns", Unit::kDuration, Priority::kDetail},
                               {"unfinished", Unit::kCount, Priority::kUnlessZero}});
  return Table::OfItems(
      std::move(columns),
      MeasureDurations(selection, {.table = store::TableId::api_calls, .qualifier = "api"}),
      [](const DurationStats& call, const RowVisitor& visit) {
        return Give({call.qualifier, call.name, call.count + call.missing, call.total_ns,
                     call.mean_ns(), call.median_ns, call.min_ns, call.max_ns, call.missing},
                    visit);
      });
}

}  // namespace wg::analysis
