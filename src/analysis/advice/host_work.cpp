// Any other host work that the device waits for. How much of it can go is not in the trace.
#include <fmt/core.h>

#include "analysis/advice/long_gaps.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

struct Halve : ChangeOfSuspects {
  using ChangeOfSuspects::ChangeOfSuspects;
  void EditCall(uint32_t index, const Call&, CallPlan& plan) {
    if (Reach(index)) plan.gap_ns /= 2;
  }
};

}  // namespace

void AdviseOnHostWork(const Case& the_case, std::vector<Advice>& all) {
  if (the_case.idle_ns < the_case.least_ns) return;
  const Suspects every = LongGaps(the_case, false);
  if (every.total_ns() / 2 < the_case.least_ns) return;
  // Different places are different work, with a different cure each.
  const PlaceId place = every.Clearest().place;
  Suspects gaps(the_case.model);
  for (const auto& gap : every.all()) {
    if (gap.place == place) gaps.Add(gap.process, gap.mark, place, gap.span);
  }
  Advice& advice = all.emplace_back(gaps.Draft("host_work", the_case.Saving(Halve(gaps))));
  const std::string neighbour = PlaceGap(the_case.model, gaps.Clearest(), advice);
  advice.title = "Shorten the host's own work";
  const std::string stretches =
      gaps.count() == 1 ? "one stretch"
                        : fmt::format("{} stretches of typically {}", FormatCount(gaps.count()),
                                      FormatDuration(advice.instance.length_ns()));
  advice.evidence = fmt::format("The host spent {} between GPU calls, in {}.{}",
                                FormatDuration(gaps.total_ns()), stretches, neighbour);
  advice.fix =
      "Make it faster, move it to another thread, or launch the next GPU work before it. This "
      "figure assumes that half of it goes.";
}

}  // namespace wg::analysis::explain
