#include "analysis/views/views.h"
#include "model/time_order.h"

namespace wg::analysis {

using store::MarkRow;

Table MarksView(const Selection& selection) {
  return {{{"name", Unit::kName},
           {"time_ns", Unit::kTime, Priority::kEssential},
           {"process"},
           {"thread"},
           {"domain", Unit::kName, Priority::kDetail}},
          [selection](const RowVisitor& visit) {
            auto marks = RowsInOrder<MarkRow>(selection, store::kAllColumns, &MarkRow::time_ns);
            for (; marks.Peek() != nullptr; marks.Pop()) {
              const MarkRow& mark = marks.Peek()->row;
              const Value row[] = {mark.name, mark.time_ns, mark.process, mark.thread, mark.domain};
              if (!visit(row)) return;
            }
          }};
}

}  // namespace wg::analysis
