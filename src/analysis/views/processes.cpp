#include "analysis/totals/activity.h"
#include "analysis/views/views.h"

namespace wg::analysis {

using store::ProcessRow;

Table ProcessesView(const Selection& selection) {
  std::map<int64_t, ProcessRow> processes;
  selection.Scan<ProcessRow>(store::kAllColumns,
                             [&](const ProcessRow& row) { processes[row.process] = row; });
  // This view shows no share, so it need not know what was observed.
  auto activities =
      ActivityBy(selection, {}, [](const Work& work) { return Key<1>{work.process}; });
  for (const auto& [key, work] : activities) processes.try_emplace(key[0]);

  Table table({{"process"},
               {"pid"},
               {"rank", Unit::kPlain, Priority::kUnlessEmpty},
               {"name", Unit::kName},
               {"kernels", Unit::kCount},
               {"copies", Unit::kCount, Priority::kDetail},
               {"busy_ns", Unit::kDuration},
               {"duration_ns", Unit::kDuration, Priority::kDetail},
               {"ending", Unit::kPlain, Priority::kUnlessEmpty},
               {"host", Unit::kName, Priority::kDetail},
               {"local_rank", Unit::kPlain, Priority::kDetail},
               {"parent_pid", Unit::kPlain, Priority::kDetail},
               {"command", Unit::kName, Priority::kDetail}});
  for (const auto& [number, process] : processes) {
    const Activity& work = activities[{number}];
    table.Add({number, process.pid, process.rank, process.name, work.kernels, work.copies,
               work.busy_ns(), Elapsed(process.start_ns, process.end_ns), process.ending,
               process.host, process.local_rank, process.parent_pid, process.command});
  }
  return table;
}

}  // namespace wg::analysis
