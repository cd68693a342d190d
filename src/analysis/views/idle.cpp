#include <algorithm>
#include <tuple>

#include "analysis/explain/tables.h"
#include "analysis/views/views.h"
#include "model/job/idle_intervals.h"

namespace wg::analysis {

Table IdleTable(const Model& model, const IdleTotals& totals) {
  std::vector<std::pair<Key<3>, IdleTotals::Sum>> rows(totals.sums.begin(), totals.sums.end());
  std::ranges::sort(rows, {}, [](const auto& row) {
    return std::tuple(row.first[0], -row.second.total_ns, row.second.longest_start_ns);
  });
  Table table({{"device"},
               {"cause", Unit::kPlain, Priority::kEssential},
               {"where", Unit::kName, Priority::kEssential},
               {"total_ns", Unit::kDuration, Priority::kEssential},
               {"share", Unit::kShare},
               {"intervals", Unit::kCount},
               {"longest_ns", Unit::kDuration},
               {"longest_start_ns", Unit::kTime, Priority::kDataOnly},
               {"file", Unit::kName, Priority::kDataOnly},
               {"line", Unit::kPlain, Priority::kDataOnly}});
  table.origin_ns = model.selection.origin_ns();
  for (const auto& [key, sum] : rows) {
    const Place& place = model.places[static_cast<PlaceId>(key[2])];
    table.Add({key[0], kCauseNames[key[1]], store::Text(place.text), sum.total_ns,
               Ratio(sum.total_ns,
                     Elapsed(totals.unobserved_ns.at(key[0]), totals.spans.at(key[0]).length_ns())),
               sum.intervals, sum.longest_ns, sum.longest_start_ns, store::Text(place.file),
               place.line});
  }
  return table;
}

Table IdleView(const Selection& selection) {
  const Model model = ModelOf(selection);
  IdleTotals totals;
  SweepIdle(model, DevicesOf(selection), {&totals});
  return IdleTable(model, totals);
}

Table GapsView(const Selection& selection) {
  return {{{"device"},
           {"start_ns", Unit::kTime, Priority::kEssential},
           {"end_ns", Unit::kTime, Priority::kDataOnly},
           {"duration_ns", Unit::kDuration, Priority::kEssential},
           {"cause", Unit::kPlain, Priority::kEssential},
           {"where", Unit::kName},
           {"process", Unit::kPlain, Priority::kDetail},
           {"thread", Unit::kPlain, Priority::kDetail}},
          [selection](const RowVisitor& visit) {
            ForEachIdleInterval(selection, [&](const IdleInterval& idle) {
              const Value row[] = {
                  idle.device, idle.start_ns,           idle.end_ns,  idle.end_ns - idle.start_ns,
                  idle.cause,  store::Text(idle.where), idle.process, idle.thread};
              return visit(row);
            });
          }};
}

}  // namespace wg::analysis
