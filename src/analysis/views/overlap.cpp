#include <optional>

#include "analysis/totals/activity.h"
#include "analysis/views/views.h"
#include "collectives/operation.h"

namespace wg::analysis {
namespace {

// Work that compute may hide. What compute does not cover is their union less compute's.
struct Hideable {
  IntervalUnion alone;
  IntervalUnion with_compute;
};

struct Device {
  IntervalUnion compute;
  Hideable communication;
  Hideable copies;
};

}  // namespace

Table OverlapView(const Selection& selection) {
  using store::TableId;
  std::map<int64_t, Device> devices;
  std::vector<std::optional<bool>> communicates(selection.trace().text_count());
  const TimeSpan window = selection.window();
  WorkInOrder(selection, &Work::start_ns).ForEach([&](const Work& work) {
    if (work.duration_ns() == kNull) return;
    const auto add = [clipped = Clipped(work, window)](auto&... unions) {
      (unions.Add(clipped.start_ns, clipped.end_ns), ...);
    };
    std::optional<bool>& is_communication = communicates[work.name];
    if (!is_communication)
      is_communication = collectives::IsCommunication(selection.trace().text(work.name).view);
    Device& device = devices[work.device];
    if (work.table == TableId::copies || work.table == TableId::memsets) {
      add(device.copies.alone, device.copies.with_compute);
    } else if (*is_communication) {
      add(device.communication.alone, device.communication.with_compute);
    } else {
      add(device.compute, device.communication.with_compute, device.copies.with_compute);
    }
  });

  Table table({{"device"},
               {"compute_ns", Unit::kDuration},
               {"comm_ns", Unit::kDuration},
               {"comm_exposed_ns", Unit::kDuration, Priority::kDetail},
               {"comm_hidden", Unit::kShare},
               {"copy_ns", Unit::kDuration},
               {"copy_exposed_ns", Unit::kDuration, Priority::kDetail},
               {"copy_hidden", Unit::kShare}});
  for (const auto& [number, device] : devices) {
    const int64_t compute_ns = device.compute.covered_ns();
    std::vector<Value> row = {number, compute_ns};
    for (const Hideable* work : {&device.communication, &device.copies}) {
      const int64_t all_ns = work->alone.covered_ns();
      const int64_t exposed_ns = work->with_compute.covered_ns() - compute_ns;
      row.insert(row.end(), {all_ns, exposed_ns, Ratio(all_ns - exposed_ns, all_ns)});
    }
    table.Add(row);
  }
  return table;
}

}  // namespace wg::analysis
