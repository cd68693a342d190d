// Copies and kernels that take turns, though the copy engines could work beside the kernels.
#include <fmt/core.h>

#include "analysis/explain/suspects.h"
#include "analysis/units.h"

namespace wg::analysis::explain {
namespace {

constexpr float kSmallestBytes = 131'072;

// A pipeline needs the host to run ahead, so the waits between its copies go too.
class Pipeline : public ChangeOfSuspects {
 public:
  Pipeline(const Model& model, const Suspects& copies, bool moves_copies)
      : ChangeOfSuspects(copies), model_(model), moves_copies_(moves_copies) {}

  void EditCall(uint32_t index, const Call& call, CallPlan& plan) {
    Reach(index);
    if (!begun() || !more()) return;
    if (call.is_sync()) plan = {plan.gap_ns, 0};
    if (current()) plan = {plan.gap_ns, model_.processes[process()].pace.launch_ns};
  }
  void EditTask(uint32_t, const Task&, TaskPlan& plan) const {
    plan.own_engine = moves_copies_ && current();
  }

 private:
  const Model& model_;
  bool moves_copies_;
};

}  // namespace

void AdviseOnCopyOverlap(const Case& the_case, std::vector<Advice>& all) {
  const Model& model = the_case.model;
  Suspects copies(model);
  for (size_t index = 0; index < model.processes.size(); ++index) {
    const Process& process = model.processes[index];
    for (const Landmark& mark : process.landmarks) {
      const Task* copy = CopyAt(process, mark);
      if (copy == nullptr || copy->pageable || copy->size < kSmallestBytes ||
          process.RunsBesideKernel(*copy)) {
        continue;
      }
      copies.Add(index, mark, process.calls[mark.call].place, {copy->start_ns, copy->end_ns});
    }
  }
  copies.KeepLoops();
  if (copies.total_ns() < the_case.least_ns) return;

  // If most of the gain comes from dropping the waits, that part is other advice.
  const int64_t both_ns = the_case.Saving(Pipeline(model, copies, true));
  if (both_ns < the_case.least_ns) return;
  const int64_t overlap_ns = both_ns - the_case.Saving(Pipeline(model, copies, false));
  Advice& advice = all.emplace_back(
      copies.Draft("copy_overlap", overlap_ns >= both_ns / 2 ? both_ns : overlap_ns));
  advice.title = "Overlap the copies with the kernels";
  advice.evidence = fmt::format("{} took {} in all, while no kernel ran beside them.{}",
                                Counted(copies.count(), "copy", "copies"),
                                FormatDuration(copies.total_ns()), copies.Elsewhere());
  advice.fix =
      "Give successive pieces of data their own buffers and streams, and copy asynchronously, so "
      "that one piece travels while another is computed. This assumes that the pieces are "
      "independent.";
}

}  // namespace wg::analysis::explain
