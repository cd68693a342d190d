#include <cmath>
#include <map>
#include <tuple>

#include "analysis/views/views.h"
#include "base/key_map.h"
#include "model/observed_time.h"
#include "model/time_order.h"

namespace wg::analysis {
namespace {

using store::SampleRow;

struct Series {
  SampleRow last;
  bool broken_off = false;  // Since the last.
  int64_t count = 0;
  double min = store::kNullReal;
  double max = store::kNullReal;
  double area = 0;
  int64_t measured_ns = 0;

  // A value stands until the next, but not through time in which no new one could be recorded.
  void Add(const SampleRow& sample, const TimeSpans& unrecorded) {
    if (count > 0 && !broken_off) {
      const TimeSpan stood{last.time_ns, sample.time_ns};
      const int64_t stood_ns = stood.length_ns() - unrecorded.Within(stood);
      area += last.value * static_cast<double>(stood_ns);
      measured_ns += stood_ns;
    }
    broken_off = std::isnan(sample.value);
    if (broken_off) return;
    ++count;
    min = std::fmin(min, sample.value);
    max = std::fmax(max, sample.value);
    last = sample;
  }

  // How long the last value stood is unknown, so it has no weight unless it stands alone.
  double Mean() const {
    if (measured_ns == 0) return last.value;
    return std::clamp(area / static_cast<double>(measured_ns), min, max);
  }
};

}  // namespace

Table SamplesView(const Selection& selection) {
  std::map<std::tuple<std::string_view, Key<3>, std::string_view>, Series> all;
  // The program's own series stop with the capture. The recorder's samplers go on.
  std::map<int64_t, TimeSpans> capture_off = CaptureOff(selection.trace());
  const TimeSpans never;
  RowsInOrder<SampleRow>(selection, store::kAllColumns, &SampleRow::time_ns)
      .ForEach([&](const Timed<SampleRow>& timed) {
        const SampleRow& row = timed.row;
        if (row.time_ns == kNull) return;
        const auto own = capture_off.find(row.process);
        const TimeSpans& unrecorded = row.source != "user"       ? never
                                      : own != capture_off.end() ? own->second
                                                                 : capture_off[kNull];
        all[{row.source.view, {row.device, row.process, row.thread}, row.name.view}].Add(
            row, unrecorded);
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
    if (series.count == 0) continue;
    const SampleRow& last = series.last;
    table.Add({last.name, last.device, last.process, last.thread, series.count, series.min,
               series.Mean(), series.max, last.unit, thread_names[{last.process, last.thread}],
               last.value, last.source});
  }
  return table;
}

}  // namespace wg::analysis
