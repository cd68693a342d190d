#include "model/job/idle.h"

#include "analysis/explain/idle_tally.h"
#include "analysis/views/views.h"
#include "model/job/idle_intervals.h"

namespace wg::analysis {

Table IdleView(const Selection& selection) {
  const Model model = ModelOf(selection);
  explain::IdleTally tally;
  SweepIdle(model, DevicesOf(selection), tally);
  return tally.AsTable(model);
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
