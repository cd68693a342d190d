// A kernel has a row under every range that holds it, so there may be far more rows than launches.
// The ranges' totals give their order. Rows are then made for a batch of ranges at a time, and only
// as far as they are read.
#include <memory>
#include <numeric>
#include <tuple>

#include "analysis/totals/range_kernels.h"
#include "analysis/totals/range_totals.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

constexpr int64_t kFirstBatchRows = 250'000;
// Each batch reads the whole trace, so they grow quickly.
constexpr int64_t kBatchGrowth = 16;
// A trace with no more names cannot have many rows, so it is read only once.
constexpr size_t kFewNames = 2000;

class KernelsByRange {
 public:
  explicit KernelsByRange(const Selection& selection)
      : of_work_(selection),
        // A kernel in the window may have been launched in a range that closed before it.
        of_ranges_(selection.Without(kByTime)),
        ranges_(selection.trace().text_count()) {
    std::iota(ranges_.begin(), ranges_.end(), 0);
    ranges_.push_back(NameSweep::kNoRange);
    if (ranges_.size() <= kFewNames) {
      MakeAllRows();
    } else {
      MakeFirstBatch();
    }
  }

  const std::vector<KernelInRange>& first_batch() const { return first_batch_; }
  bool has_more_batches() const { return !after_first_batch_.empty(); }

  void ForEachRow(const RowVisitor& visit) const {
    const auto show = [&](const KernelInRange& row) { return Show(row, visit); };
    if (!std::ranges::all_of(first_batch_, show)) return;
    std::span<const uint32_t> rest = after_first_batch_;
    for (int64_t rows = kFirstBatchRows * kBatchGrowth; !rest.empty(); rows *= kBatchGrowth) {
      if (!VisitBatch(rest, rows, show)) return;
    }
  }

  bool Show(const KernelInRange& row, const RowVisitor& visit) const {
    const WorkSum& sum = row.sum;
    return Give({TextOf(row.range), TextOf(row.kernel), sum.calls, sum.total_ns,
                 Mean(sum.total_ns, sum.calls),
                 Ratio(sum.total_ns, Clamped(totals_.Of(row.range).ns)), sum.untimed},
                visit);
  }

 private:
  std::tuple<WideSum, std::string_view> OrderOf(uint32_t range) const {
    return {-totals_.Of(range).ns, TextOf(range).view};
  }
  std::tuple<int64_t, std::string_view> OrderOf(const KernelInRange& row) const {
    return {-OrElse(row.sum.total_ns, 0), TextOf(row.kernel).view};
  }

  void MakeAllRows() {
    totals_.by_name.resize(ranges_.size());
    ForEachRangesKernels(of_ranges_, of_work_, ranges_, [&](std::span<KernelInRange> sums) {
      for (const KernelInRange& row : sums) {
        totals_.by_name[totals_.PlaceOf(row.range)].ns += OrElse(row.sum.total_ns, 0);
        first_batch_.push_back(row);
      }
      return true;
    });
    std::ranges::sort(first_batch_, {}, [&](const KernelInRange& row) {
      return std::tuple(OrderOf(row.range), OrderOf(row));
    });
  }

  void MakeFirstBatch() {
    totals_ = SumByRange(of_ranges_, of_work_, TimeOf::kKernels);
    std::erase_if(ranges_, [&](uint32_t range) { return totals_.Of(range).kernels == 0; });
    std::ranges::sort(ranges_, {}, [&](uint32_t range) { return OrderOf(range); });
    after_first_batch_ = ranges_;
    VisitBatch(after_first_batch_, kFirstBatchRows, [&](const KernelInRange& row) {
      first_batch_.push_back(row);
      return true;
    });
  }

  // Takes ranges off the front of `rest` until they may have that many rows.
  bool VisitBatch(std::span<const uint32_t>& rest, int64_t rows,
                  const std::function<bool(const KernelInRange&)>& visit) const {
    size_t count = 0;
    for (; count < rest.size() && rows > 0; ++count) {
      rows -= std::min(totals_.Of(rest[count]).kernels, totals_.kernel_names);
    }
    const auto batch = std::exchange(rest, rest.subspan(count)).first(count);
    return ForEachRangesKernels(of_ranges_, of_work_, batch, [&](std::span<KernelInRange> sums) {
      std::ranges::sort(sums, {}, [&](const KernelInRange& row) { return OrderOf(row); });
      return std::ranges::all_of(sums, std::cref(visit));
    });
  }

  store::Text TextOf(uint32_t name) const {
    return name == NameSweep::kNoRange ? store::Text() : of_work_.trace().text(name);
  }

  Selection of_work_, of_ranges_;
  RangeTotals totals_;
  std::vector<uint32_t> ranges_;  // For batches: those that hold a kernel, in order.
  std::vector<KernelInRange> first_batch_;
  std::span<const uint32_t> after_first_batch_;
};

}  // namespace

Table KernelsByRangeView(const Selection& selection) {
  std::vector<Column> columns = {{"range", Unit::kName},
                                 {"name", Unit::kName, Priority::kEssential},
                                 {"calls", Unit::kCount, Priority::kEssential},
                                 {"total_ns", Unit::kDuration, Priority::kEssential},
                                 {"mean_ns", Unit::kDuration},
                                 {"share", Unit::kShare},
                                 {"untimed", Unit::kCount, Priority::kUnlessZero}};
  const auto rows = std::make_shared<const KernelsByRange>(selection);
  if (rows->has_more_batches()) {
    return {std::move(columns), [rows](const RowVisitor& visit) { rows->ForEachRow(visit); }};
  }
  return Table::Indexed(std::move(columns), rows->first_batch().size(),
                        [rows](size_t index, const RowVisitor& visit) {
                          return rows->Show(rows->first_batch()[index], visit);
                        });
}

}  // namespace wg::analysis
