#include "model/job/idle_intervals.h"

namespace wg::model {
namespace {

class IntervalForwarder : public IdleObserver {
 public:
  IntervalForwarder(const Places& places, TimeSpan wanted, const IdleVisitor& visit)
      : places_(places), wanted_(wanted), visit_(visit) {}

  bool WantsGap(TimeSpan gap) const override {
    return gap.end_ns >= wanted_.start_ns && gap.end_ns < wanted_.end_ns;
  }
  bool OnIdle(int64_t device, const Idle& idle) override {
    return visit_({device, idle.start_ns, idle.end_ns, NameOf(idle.cause), places_[idle.place].text,
                   idle.process, idle.thread});
  }

 private:
  const Places& places_;
  TimeSpan wanted_;
  const IdleVisitor& visit_;
};

void VisitIntervals(const Selection& selection, TimeSpan wanted, const IdleVisitor& visit,
                    const ModelLimits& limits) {
  Job job(selection.Without(kByDevice), limits, wanted);
  IntervalForwarder forwarder(job.info().places, wanted, visit);
  SweepIdle(job, DevicesOf(selection), {&forwarder});
}

}  // namespace

std::vector<int64_t> DevicesOf(const Selection& selection) {
  return (selection.kinds() & kByDevice) != 0 ? selection.filter().devices : std::vector<int64_t>();
}

void ForEachIdleInterval(const Selection& selection, const IdleVisitor& visit,
                         const ModelLimits& limits) {
  VisitIntervals(selection.Without(kByTime), selection.window(), visit, limits);
}

void ForEachIdleIntervalWithin(const Selection& selection, const IdleVisitor& visit,
                               const ModelLimits& limits) {
  const auto if_observed = [&](const IdleInterval& gap) { return !gap.observed() || visit(gap); };
  VisitIntervals(selection, {-kNever, kNever}, if_observed, limits);
}

}  // namespace wg::model
