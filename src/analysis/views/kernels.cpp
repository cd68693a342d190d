#include "analysis/totals/durations.h"
#include "analysis/views/views.h"
#include "base/key_map.h"
#include "model/columns.h"

namespace wg::analysis {
namespace {

// By the text id of the kernel's name.
KeyMap<1, int64_t> WaitsForPredecessors(const Selection& selection) {
  constexpr store::TableId kTable = store::TableId::kernels;
  KeyMap<1, int64_t> totals;
  store::ChunkReader reader(selection.trace());
  for (const store::Chunk* chunk : selection.Chunks(kTable)) {
    reader.Load(*chunk, ColumnsNamed(kTable, {"waited_ns"}));
    if (std::ranges::all_of(Loaded(reader, kTable, "waited_ns"),
                            [](int64_t ns) { return ns <= 0; }))
      continue;
    selection.Load(reader, *chunk, ColumnsNamed(kTable, {"name", "waited_ns"}));
    const auto names = Loaded(reader, kTable, "name"), waits = Loaded(reader, kTable, "waited_ns");
    for (size_t i = 0; i < reader.size(); ++i) {
      if (waits[i] > 0) AddTo(totals[{names[i]}], waits[i]);
    }
  }
  return totals;
}

}  // namespace

Table KernelsView(const Selection& selection) {
  std::vector<Column> columns({{"name", Unit::kName},
                               {"calls", Unit::kCount, Priority::kEssential},
                               {"total_ns", Unit::kDuration, Priority::kEssential},
                               {"mean_ns", Unit::kDuration},
                               {"median_ns", Unit::kDuration, Priority::kDetail},
                               {"min_ns", Unit::kDuration, Priority::kDetail},
                               {"max_ns", Unit::kDuration, Priority::kDetail},
                               {"stddev_ns", Unit::kDuration, Priority::kDetail},
                               {"untimed", Unit::kCount, Priority::kUnlessZero},
                               {"share", Unit::kShare},
                               {"waited_ns", Unit::kDuration, Priority::kUnlessZero}});
  auto kernels = MeasureDurations(selection, {store::TableId::kernels});
  int64_t all_ns = kNull;
  for (const DurationStats& kernel : kernels) AddTo(all_ns, kernel.total_ns);
  const auto make_row = [all_ns, waits = WaitsForPredecessors(selection)](
                            const DurationStats& kernel, const RowVisitor& visit) {
    const auto waited = waits.find({kernel.name.id});
    return Give({kernel.name, kernel.count, kernel.total_ns, kernel.mean_ns(), kernel.median_ns,
                 kernel.min_ns, kernel.max_ns, kernel.stddev_ns, kernel.missing,
                 Ratio(kernel.total_ns, all_ns), waited == waits.end() ? 0 : waited->second},
                visit);
  };
  Table table = Table::OfItems(std::move(columns), std::move(kernels), make_row);
  if (selection.trace().RowCount(store::TableId::graphs) > 0) {
    table.notes.emplace_back("graphs were timed whole, so the kernels in them are not listed.");
  }
  return table;
}

}  // namespace wg::analysis
