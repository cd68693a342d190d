#include "model/job/idle_intervals.h"

#include "model/job/idle_in_span.h"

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

}  // namespace

std::vector<int64_t> DevicesOf(const Selection& selection) {
  return (selection.kinds() & kByDevice) != 0 ? selection.filter().devices : std::vector<int64_t>();
}

void ForEachIdleInterval(const Selection& selection, const IdleVisitor& visit,
                         const ModelLimits& limits) {
  Job job(selection.Without(kByTime | kByDevice), limits, selection.window());
  IntervalForwarder forwarder(job.info().places, selection.window(), visit);
  SweepIdle(job, DevicesOf(selection), {&forwarder});
}

void ForEachIdleIntervalWithin(const Selection& selection, const IdleVisitor& visit,
                               const ModelLimits& limits) {
  const IdleVisitor if_observed = [&](const IdleInterval& gap) {
    return !gap.observed() || visit(gap);
  };
  IdleInSpan in_span(selection);
  Job job(selection.Without(kByTime | kByDevice), limits, in_span.Wanted());
  IntervalForwarder forwarder(job.info().places, {-kNever, kNever}, if_observed);
  SweepIdle(job, DevicesOf(selection), {&in_span.PassingOnTo({&forwarder})});
}

}  // namespace wg::model
