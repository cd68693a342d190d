#include "analysis/table/units.h"
#include "analysis/totals/durations.h"
#include "analysis/totals/range_totals.h"
#include "analysis/views/views.h"
#include "model/capture_windows.h"

namespace wg::analysis {
namespace {

// A range that a capture window cut has all its time but only some of its work. So it is left out,
// unless its name has no whole range, as with an epoch.
class CutRanges {
 public:
  explicit CutRanges(const Selection& selection) : windows_(selection.trace()) {
    if (!windows_.cut_anywhere()) return;
    using store::RangeRow;
    has_whole_.resize(selection.trace().text_count());
    selection.Scan<RangeRow>(
        store::Columns(&RangeRow::name, &RangeRow::start_ns, &RangeRow::end_ns, &RangeRow::process),
        [&](const RangeRow& row) {
          if (Elapsed(row.start_ns, row.end_ns) == kNull) return;
          if (windows_.Cuts(row.process, {row.start_ns, row.end_ns})) {
            ++counts_[row.name.id];
          } else {
            has_whole_[row.name.id] = true;
          }
        });
  }

  bool empty() const { return counts_.empty(); }
  int64_t Count(uint32_t name) const {
    const auto found = counts_.find(name);
    return found != counts_.end() ? found->second : 0;
  }
  int64_t CountLeftOut(uint32_t name) const {
    return !empty() && has_whole_[name] ? Count(name) : 0;
  }
  bool LeavesOut(uint32_t name, int64_t process, TimeSpan span) const {
    return span.end_ns != kNever && has_whole_[name] && windows_.Cuts(process, span);
  }

 private:
  model::CaptureWindows windows_;
  std::vector<bool> has_whole_;  // By text id, as is the next.
  std::map<uint32_t, int64_t> counts_;
};

}  // namespace

Table RangesView(const Selection& selection) {
  std::vector<Column> columns({{"name", Unit::kName},
                               {"calls", Unit::kCount, Priority::kEssential},
                               {"total_ns", Unit::kDuration, Priority::kEssential},
                               {"gpu_ns", Unit::kDuration, Priority::kEssential},
                               {"kernels", Unit::kCount},
                               {"mean_ns", Unit::kDuration},
                               {"median_ns", Unit::kDuration, Priority::kDetail},
                               {"min_ns", Unit::kDuration, Priority::kDetail},
                               {"max_ns", Unit::kDuration, Priority::kDetail},
                               {"unclosed", Unit::kCount, Priority::kUnlessZero},
                               {"cut", Unit::kCount, Priority::kUnlessZero}});
  const auto cut = std::make_shared<const CutRanges>(selection);
  DurationQuery query{store::TableId::ranges};
  if (!cut->empty()) query.leaves_out = std::bind_front(&CutRanges::LeavesOut, cut.get());
  auto ranges = MeasureDurations(selection, query);
  if (ranges.empty()) return Table(std::move(columns));

  // A range in the window keeps all of its work, however late that ran.
  const auto gpu = std::make_shared<const RangeTotals>(SumByRange(
      selection, selection.Without(kByTime), TimeOf::kAllWork, [&](const model::HostRange& range) {
        return !cut->empty() &&
               cut->LeavesOut(range.name, range.process, {range.time_ns, range.end_ns});
      }));
  const auto make_row = [gpu, cut](const DurationStats& range, const RowVisitor& visit) {
    const RangeTotals::Total& work = gpu->Of(range.name.id);
    const int64_t unclosed = range.missing - cut->CountLeftOut(range.name.id);
    return Give({range.name, range.count + unclosed, range.total_ns, Clamped(work.ns), work.kernels,
                 range.mean_ns(), range.median_ns, range.min_ns, range.max_ns, unclosed,
                 cut->Count(range.name.id)},
                visit);
  };
  Table table = Table::OfItems(std::move(columns), std::move(ranges), make_row);
  if (!cut->empty()) {
    table.notes.emplace_back(
        "ranges that a capture window cut are left out. A name that has no others has all their "
        "time, but only the GPU work that was observed.");
  }
  if (gpu->without_call > 0) {
    table.notes.push_back("no range holds " + Counted(gpu->without_call, "GPU event") +
                          " whose call is unknown.");
  }
  if (gpu->untimed > 0) {
    table.notes.push_back("the GPU time of ranges lacks " + Counted(gpu->untimed, "untimed event") +
                          ".");
  }
  return table;
}

}  // namespace wg::analysis
