#include <cmath>
#include <map>
#include <tuple>

#include "analysis/views/views.h"
#include "base/key_map.h"
#include "model/time_order.h"

namespace wg::analysis {
namespace {

using store::SampleRow;

struct Series {
  SampleRow last;
  int64_t first_ns = kNull;
  int64_t count = 0;
  double min = store::kNullReal;
  double max = store::kNullReal;
  double area = 0;

  void Add(const SampleRow& sample) {
    if (count++ == 0) {
      first_ns = sample.time_ns;
    } else {
      area += last.value * static_cast<double>(sample.time_ns - last.time_ns);
    }
    min = std::fmin(min, sample.value);
    max = std::fmax(max, sample.value);
    last = sample;
  }

  // How long the last value stood is unknown, so it has no weight unless it stands alone.
  double Mean() const {
    if (last.time_ns == first_ns) return last.value;
    return std::clamp(area / static_cast<double>(last.time_ns - first_ns), min, max);
  }
};

}  // namespace

Table SamplesView(const Selection& selection) {
  std::map<std::tuple<std::string_view, Key<3>, std::string_view>, Series> all;
  RowsInOrder<SampleRow>(selection, store::kAllColumns, &SampleRow::time_ns)
      .ForEach([&](const Timed<SampleRow>& timed) {
        const SampleRow& row = timed.row;
        if (row.time_ns == kNull || std::isnan(row.value)) return;
        all[{row.source.view, {row.device, row.process, row.thread}, row.name.view}].Add(row);
      });
  std::map<Key<2>, store::Text> thread_names;
  selection.Scan<store::ThreadRow>(store::kAllColumns, [&](const store::ThreadRow& row) {
    thread_names[{row.process, row.thread}] = row.name;
  });

  Table table({{"name", Unit::kName},
               {"device", Unit::kPlain, Priority::kUnlessEmpty},
               {"process", Unit::kPlain, Priority::kDetail},
               {"thread", Unit::kPlain, Priority::kUnlessEmpty},
               {"count", Unit::kCount},
               {"min", Unit::kReal},
               {"mean", Unit::kReal, Priority::kEssential},
               {"max", Unit::kReal, Priority::kEssential},
               {"unit", Unit::kPlain, Priority::kEssential},
               {"thread_name", Unit::kName, Priority::kDetail},
               {"last", Unit::kReal, Priority::kDetail},
               {"source", Unit::kPlain, Priority::kDetail}});
  for (const auto& [key, series] : all) {
    const SampleRow& last = series.last;
    table.Add({last.name, last.device, last.process, last.thread, series.count, series.min,
               series.Mean(), series.max, last.unit, thread_names[{last.process, last.thread}],
               last.value, last.source});
  }
  return table;
}

}  // namespace wg::analysis
