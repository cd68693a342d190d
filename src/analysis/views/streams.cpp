#include "analysis/totals/activity.h"
#include "analysis/views/views.h"

namespace wg::analysis {

Table StreamsView(const Selection& selection) {
  std::map<Key<2>, store::Text> names;
  selection.Scan<store::StreamRow>(store::kAllColumns, [&](const store::StreamRow& row) {
    names[{row.process, row.stream}] = row.name;
  });

  Table table({{"process"},
               {"device"},
               {"stream", Unit::kPlain, Priority::kEssential},
               {"name", Unit::kName, Priority::kUnlessEmpty},
               {"kernels", Unit::kCount},
               {"copies", Unit::kCount},
               {"memsets", Unit::kCount, Priority::kDetail},
               {"busy_ns", Unit::kDuration, Priority::kEssential},
               {"span_ns", Unit::kDuration, Priority::kDetail},
               {"busy_share", Unit::kShare},
               {"graphs", Unit::kCount, Priority::kUnlessZero},
               {"untimed", Unit::kCount, Priority::kUnlessZero},
               {"unobserved_ns", Unit::kDuration, Priority::kUnlessZero}});
  const auto stream_of = [](const Work& work) {
    return Key<3>{work.process, work.device, work.stream};
  };
  for (const auto& [key, work] : ActivityBy(selection, ObservedTime(selection), stream_of)) {
    const auto [process, device, stream] = key;
    table.Add({process, device, stream, names[{process, stream}], work.kernels, work.copies,
               work.memsets, work.busy_ns(), work.span_ns(), work.busy_share(), work.graphs,
               work.untimed, work.unobserved_ns});
  }
  return table;
}

}  // namespace wg::analysis
