#include "model/job/idle_intervals.h"

namespace wg::model {

Model ModelOf(const Selection& selection) { return Model(selection.Without(kByDevice)); }

std::vector<int64_t> DevicesOf(const Selection& selection) {
  return (selection.kinds() & kByDevice) != 0 ? selection.filter().devices : std::vector<int64_t>();
}

void ForEachIdleInterval(const Selection& selection,
                         const std::function<bool(const IdleInterval&)>& visit) {
  struct Forward : IdleObserver {
    Forward(const Selection& selected, const std::function<bool(const IdleInterval&)>& visitor)
        : model(ModelOf(selected)), visit(visitor) {}
    bool OnIdle(int64_t device, const Idle& idle) override {
      return idle.cause == Cause::kUnobserved ||
             visit({device, idle.start_ns, idle.end_ns, NameOf(idle.cause),
                    model.places[idle.place].text, idle.process, idle.thread});
    }
    Model model;
    const std::function<bool(const IdleInterval&)>& visit;
  } forward(selection, visit);
  SweepIdle(forward.model, DevicesOf(selection), {&forward});
}

}  // namespace wg::model
