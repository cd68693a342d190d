#include "analysis/totals/diagnostics.h"
#include "analysis/views/views.h"

namespace wg::analysis {

Table DiagnosticsView(const Selection& selection) {
  Table table({{"severity"},
               {"code", Unit::kPlain, Priority::kEssential},
               {"count", Unit::kCount, Priority::kEssential},
               {"message", Unit::kProse, Priority::kEssential},
               {"process", Unit::kPlain, Priority::kDataOnly},
               {"start_ns", Unit::kTime, Priority::kDataOnly}});
  for (const Diagnostic& row : DiagnosticsOf(selection).List()) {
    table.Add({row.severity, row.code, row.count, row.message, row.process, row.start_ns});
  }
  return table;
}

}  // namespace wg::analysis
