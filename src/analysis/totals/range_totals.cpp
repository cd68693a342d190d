#include "analysis/totals/range_totals.h"

namespace wg::analysis {
namespace {

// A name gets the difference in a series' running total from its entering to its leaving.
class RunningTotals : public NameSweep {
 public:
  RunningTotals(size_t text_count, TimeOf time_of) : time_of_(time_of), launched_(text_count) {
    totals.by_name.resize(text_count + 1);
  }

  RangeTotals totals;
  std::function<bool(const model::HostRange&)> leaves_out;

 private:
  using Total = RangeTotals::Total;

  bool LeavesOut(const model::HostRange& range) const override {
    return leaves_out && leaves_out(range);
  }
  void Launch(const Work& work, const WorkMoments& moments) override {
    totals.without_call += work.call_start_ns == kNull && moments.capture.time_ns == kNull;
    totals.untimed += work.call_start_ns != kNull && work.duration_ns() == kNull;
    if (work.table == store::TableId::kernels) {
      totals.kernel_names += !launched_[work.name];
      launched_[work.name] = true;
    } else if (time_of_ == TimeOf::kKernels) {
      return;
    }
    NameSweep::Launch(work, moments);
  }
  void Add(size_t series, const Work& work) override {
    Total& running = RunningOf(series);
    running.ns += OrElse(work.duration_ns(), 0);
    running.kernels += work.table == store::TableId::kernels;
  }
  void Enter(size_t series, uint32_t name) override { Book(RunningOf(series), name, -1); }
  void Leave(size_t series, uint32_t name) override { Book(RunningOf(series), name, +1); }

  void Book(const Total& running, uint32_t name, int sign) {
    Total& total = totals.by_name[totals.PlaceOf(name)];
    total.ns += sign * running.ns;
    total.kernels += sign * running.kernels;
  }
  Total& RunningOf(size_t series) {
    if (series >= running_.size()) running_.resize(series + 1);
    return running_[series];
  }

  TimeOf time_of_;
  std::vector<bool> launched_;  // By the text id of a kernel's name.
  std::vector<Total> running_;
};

}  // namespace

RangeTotals SumByRange(const Selection& of_ranges, const Selection& of_work, TimeOf time_of,
                       const std::function<bool(const model::HostRange&)>& leaves_out) {
  RunningTotals sweep(of_work.trace().text_count(), time_of);
  sweep.leaves_out = leaves_out;
  sweep.Run(of_ranges, of_work);
  return std::move(sweep.totals);
}

}  // namespace wg::analysis
