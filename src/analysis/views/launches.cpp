#include <fmt/core.h>

#include "analysis/views/views.h"
#include "model/time_order.h"

namespace wg::analysis {
namespace {

using store::KernelRow;

// "32x4", without trailing ones.
std::string Shape(int64_t x, int64_t y, int64_t z) {
  if (x == kNull) return {};
  if (z > 1) return fmt::format("{}x{}x{}", x, OrElse(y, 1), z);
  return y > 1 ? fmt::format("{}x{}", x, y) : std::to_string(x);
}

bool VisitLaunch(const KernelRow& k, const RowVisitor& visit) {
  const std::string grid = Shape(k.grid_x, k.grid_y, k.grid_z);
  const std::string block = Shape(k.block_x, k.block_y, k.block_z);
  // clang-format off
  const Value row[] = {
      k.name, k.start_ns, k.end_ns, Elapsed(k.start_ns, k.end_ns), k.untimed,
      store::Text(grid), store::Text(block), k.device, k.stream, k.process,
      Elapsed(k.call_start_ns, k.start_ns), k.occupancy, k.occupancy_limit, k.registers,
      k.static_shared_bytes, k.dynamic_shared_bytes, k.shared_bytes, k.local_bytes, k.work_items, k.graph,
      k.graph_node, k.grid_x, k.grid_y, k.grid_z, k.block_x, k.block_y, k.block_z,
      k.cluster_x, k.cluster_y, k.cluster_z, k.call, k.call_start_ns, k.thread, k.correlation};
  // clang-format on
  return visit(row);
}

}  // namespace

Table LaunchesView(const Selection& selection) {
  std::vector<Column> columns = {{"name", Unit::kName},
                                 {"start_ns", Unit::kTime},
                                 {"end_ns", Unit::kTime, Priority::kDataOnly},
                                 {"duration_ns", Unit::kDuration, Priority::kEssential},
                                 {"untimed", Unit::kPlain, Priority::kUnlessZero},
                                 {"grid"},
                                 {"block"},
                                 {"device"},
                                 {"stream"},
                                 {"process", Unit::kPlain, Priority::kDetail},
                                 {"latency_ns", Unit::kDuration, Priority::kDetail},
                                 {"occupancy", Unit::kShare, Priority::kDetail},
                                 {"occupancy_limit", Unit::kPlain, Priority::kDetail},
                                 {"registers", Unit::kCount, Priority::kDetail},
                                 {"static_shared_bytes", Unit::kBytes, Priority::kDetail},
                                 {"dynamic_shared_bytes", Unit::kBytes, Priority::kDetail},
                                 {"shared_bytes", Unit::kBytes, Priority::kDetail},
                                 {"local_bytes", Unit::kBytes, Priority::kDetail},
                                 {"work_items", Unit::kCount, Priority::kDetail},
                                 {"graph", Unit::kPlain, Priority::kDetail}};
  for (const char* name :
       {"graph_node", "grid_x", "grid_y", "grid_z", "block_x", "block_y", "block_z", "cluster_x",
        "cluster_y", "cluster_z", "call", "call_start_ns", "thread", "correlation"}) {
    columns.push_back({name, Unit::kPlain, Priority::kDataOnly});
  }
  return {std::move(columns), [selection](const RowVisitor& visit) {
            auto launches = RowsInOrder<KernelRow>(
                selection, store::kAllColumns,
                [](const auto& k) { return OrElse(k.start_ns, k.call_start_ns); });
            while (launches.Peek() && VisitLaunch(launches.Peek()->row, visit)) launches.Pop();
          }};
}

}  // namespace wg::analysis
