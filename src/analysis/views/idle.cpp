#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "analysis/explain/tables.h"
#include "analysis/table/units.h"
#include "analysis/views/views.h"
#include "model/job/idle_in_span.h"
#include "model/job/idle_intervals.h"

namespace wg::analysis {

Table IdleTable(const Job& job, const IdleTotals& totals) {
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
  table.origin_ns = job.info().selection.origin_ns();
  for (const auto& [key, sum] : rows) {
    const Place& place = job.info().places[static_cast<PlaceId>(key[2])];
    table.Add({key[0], kCauseNames[key[1]], store::Text(place.text), sum.total_ns,
               Ratio(sum.total_ns,
                     Elapsed(totals.unobserved_ns.at(key[0]), totals.spans.at(key[0]).length_ns())),
               sum.intervals, sum.longest_ns, sum.longest_start_ns, store::Text(place.file),
               place.line});
  }
  return table;
}

Table IdleTable(const Selection& selection, const ModelLimits& limits) {
  IdleInSpan in_span(selection);
  Job job(selection.Without(kByTime | kByDevice), limits, in_span.Wanted());
  IdleTotals totals;
  SweepIdle(job, DevicesOf(selection), {&in_span.PassingOnTo({&totals})});
  Table table = IdleTable(job, totals);
  int64_t unobserved_ns = 0, span_ns = 0;
  for (const auto& [device, span] : totals.spans) {
    AddTo(unobserved_ns, totals.unobserved_ns[device]);
    AddTo(span_ns, span.length_ns());
  }
  if (unobserved_ns > 0) {
    table.notes.push_back(
        fmt::format("shares are of the observed time: {} of the {} from first to last work{}.",
                    FormatDuration(span_ns - unobserved_ns), FormatDuration(span_ns),
                    totals.spans.size() > 1 ? ", added up over the devices" : ""));
  }
  return table;
}

Table GapsTable(const Selection& selection, const ModelLimits& limits) {
  return {{{"device"},
           {"start_ns", Unit::kTime, Priority::kEssential},
           {"end_ns", Unit::kTime, Priority::kDataOnly},
           {"duration_ns", Unit::kDuration, Priority::kEssential},
           {"cause", Unit::kPlain, Priority::kEssential},
           {"where", Unit::kName},
           {"process", Unit::kPlain, Priority::kDetail},
           {"thread", Unit::kPlain, Priority::kDetail}},
          [selection, limits](const RowVisitor& visit) {
            const auto add = [&](const IdleInterval& idle) {
              const Value row[] = {
                  idle.device, idle.start_ns,           idle.end_ns,  idle.end_ns - idle.start_ns,
                  idle.cause,  store::Text(idle.where), idle.process, idle.thread};
              return visit(row);
            };
            ForEachIdleIntervalWithin(selection, add, limits);
          }};
}

Table IdleView(const Selection& selection) { return IdleTable(selection, {}); }
Table GapsView(const Selection& selection) { return GapsTable(selection, {}); }

}  // namespace wg::analysis
