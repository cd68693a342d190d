#include <map>
#include <tuple>

#include "analysis/table/arrange.h"
#include "analysis/totals/transfer.h"
#include "analysis/views/views.h"
#include "model/work.h"

namespace wg::analysis {

using store::CopyRow;

Table CopiesView(const Selection& selection) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Transfer> kinds;
  const auto columns = store::Columns(&CopyRow::name, &CopyRow::start_ns, &CopyRow::end_ns,
                                      &CopyRow::bytes, &CopyRow::direction, &CopyRow::source_memory,
                                      &CopyRow::destination_memory, &CopyRow::batched);
  selection.Scan<CopyRow>(columns, [&](const CopyRow& copy) {
    const store::Text& direction = copy.direction.empty() ? copy.name : copy.direction;
    kinds[{direction.view, copy.source_memory.view, copy.destination_memory.view}].Add(
        copy.bytes, Elapsed(copy.start_ns, copy.end_ns), CopiesIn(copy.batched));
  });

  Table table({{"direction", Unit::kName},
               {"source", Unit::kPlain, Priority::kUnlessEmpty},
               {"destination", Unit::kPlain, Priority::kUnlessEmpty},
               {"calls", Unit::kCount, Priority::kEssential},
               {"bytes", Unit::kBytes},
               {"total_ns", Unit::kDuration},
               {"mean_ns", Unit::kDuration, Priority::kDetail},
               {"bytes_per_second", Unit::kRate, Priority::kEssential},
               {"untimed", Unit::kCount, Priority::kUnlessZero}});
  for (const auto& [kind, sum] : kinds) {
    const auto& [direction, source, destination] = kind;
    table.Add({store::Text(direction), store::Text(source), store::Text(destination), sum.count,
               sum.bytes, sum.total_ns, Mean(sum.total_ns, sum.count - sum.untimed),
               sum.bytes_per_second(), sum.untimed});
  }
  return Arrange(std::move(table), {"total_ns"});
}

}  // namespace wg::analysis
