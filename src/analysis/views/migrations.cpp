#include <map>

#include "analysis/totals/transfer.h"
#include "analysis/views/views.h"

namespace wg::analysis {

using store::MigrationRow;

Table MigrationsView(const Selection& selection) {
  struct Sum {
    Transfer moved;
    int64_t faults = kNull;
  };
  std::map<std::pair<int64_t, std::string_view>, Sum> sums;
  selection.Scan<MigrationRow>(store::kAllColumns, [&](const MigrationRow& row) {
    Sum& sum = sums[{row.device, row.kind.view}];
    sum.moved.Add(row.bytes, Elapsed(row.start_ns, row.end_ns));
    AddTo(sum.faults, row.faults);
  });

  Table table({{"kind"},
               {"device"},
               {"count", Unit::kCount},
               {"bytes", Unit::kBytes},
               {"faults", Unit::kCount},
               {"total_ns", Unit::kDuration},
               {"bytes_per_second", Unit::kRate}});
  for (const auto& [key, sum] : sums) {
    table.Add({store::Text(key.second), key.first, sum.moved.count, sum.moved.bytes, sum.faults,
               sum.moved.total_ns, sum.moved.bytes_per_second()});
  }
  return table;
}

}  // namespace wg::analysis
