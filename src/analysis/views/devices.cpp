#include <fmt/core.h>

#include "analysis/totals/activity.h"
#include "analysis/views/views.h"

namespace wg::analysis {

using store::DeviceRow;

Table DevicesView(const Selection& selection) {
  return DevicesTable(selection, ActivityByDevice(selection, ObservedTime(selection)));
}

Table DevicesTable(const Selection& selection, std::map<Key<1>, Activity> activities) {
  std::map<int64_t, DeviceRow> known;
  selection.Scan<DeviceRow>(store::kAllColumns, [&](const auto& row) { known[row.device] = row; });
  if (activities.empty() && selection.kinds() == 0) {
    for (const auto& [device, row] : known) activities[{device}];
  }

  Table table({{"device"},
               {"kernels", Unit::kCount},
               {"copies", Unit::kCount},
               {"memsets", Unit::kCount},
               {"busy_ns", Unit::kDuration, Priority::kEssential},
               {"span_ns", Unit::kDuration},
               {"busy_share", Unit::kShare, Priority::kEssential},
               {"graphs", Unit::kCount, Priority::kUnlessZero},
               {"untimed", Unit::kCount, Priority::kUnlessZero},
               {"name", Unit::kName, Priority::kDetail},
               {"memory_bytes", Unit::kBytes, Priority::kDetail},
               {"sm_count", Unit::kCount, Priority::kDetail},
               {"compute_capability", Unit::kPlain, Priority::kDetail},
               {"api", Unit::kPlain, Priority::kDetail},
               {"driver", Unit::kName, Priority::kDetail},
               {"host", Unit::kName, Priority::kDetail},
               {"unobserved_ns", Unit::kDuration, Priority::kUnlessZero}});
  for (const auto& [key, work] : activities) {
    const DeviceRow& device = known[key[0]];
    const std::string capability =
        device.compute_major == kNull
            ? ""
            : fmt::format("{}.{}", device.compute_major, OrElse(device.compute_minor, 0));
    table.Add({key[0], work.kernels, work.copies, work.memsets, work.busy_ns(), work.span_ns(),
               work.busy_share(), work.graphs, work.untimed, device.name, device.memory_bytes,
               device.sm_count, store::Text(capability), device.api, device.driver, device.host,
               work.unobserved_ns});
  }
  return table;
}

}  // namespace wg::analysis
