// Host work that prepares each upload, while the device has nothing to do.
#include <fmt/core.h>

#include "analysis/explain/suspects.h"
#include "analysis/units.h"

namespace wg::analysis::explain {
namespace {

// About what it takes to fetch a finished batch from a queue.
constexpr int64_t kFetchNs = 100'000;

struct Prefetch : ChangeOfSuspects {
  using ChangeOfSuspects::ChangeOfSuspects;
  void EditCall(uint32_t index, const Call&, CallPlan& plan) {
    if (Reach(index)) plan.gap_ns = std::min(plan.gap_ns, std::max(kFetchNs, plan.gap_ns / 20));
  }
};

}  // namespace

void AdviseOnInputPipeline(const Case& the_case, std::vector<Advice>& all) {
  if (the_case.idle_ns < the_case.least_ns) return;
  const Suspects gaps = LongGaps(the_case.model, true);
  if (gaps.total_ns() < the_case.least_ns) return;
  Advice& advice = all.emplace_back(gaps.Draft("input_pipeline", the_case.Saving(Prefetch(gaps))));
  const std::string neighbour = PlaceGap(the_case.model, gaps.Clearest(), advice);
  advice.title = "Prepare the input ahead of the GPU";
  advice.evidence = fmt::format(
      "The host spent {} preparing data for uploads, in {} of typically {}, and the GPU ran out of "
      "work meanwhile.{}",
      FormatDuration(gaps.total_ns()), Counted(gaps.count(), "stretch", "stretches"),
      FormatDuration(advice.instance.length_ns()), neighbour);
  advice.fix =
      "Load batches in other threads or processes, enough of them that one is always ready. In "
      "PyTorch, raise the DataLoader's num_workers.";
}

}  // namespace wg::analysis::explain
