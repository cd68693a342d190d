// Copies and kernels that take turns, though the copy engines could work beside the kernels.
#include <fmt/core.h>

#include "analysis/advice/suspects.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

constexpr float kSmallestOverlappedBytes = 131'072;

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

// Kernels, uploads and downloads each have an engine. No overlap can gain more than the time in
// which the busiest of the three stood still.
int64_t SlackNs(const Model& model, const Suspects& copies) {
  std::map<uint32_t, TimeSpan> loops;
  for (const auto& copy : copies.all()) {
    loops[copy.process].Include(copy.span.start_ns);
    loops[copy.process].Include(copy.span.end_ns);
  }
  int64_t slack_ns = 0;
  for (const auto& [index, loop] : loops) {
    const Process& process = model.processes[index];
    KeyMap<2, int64_t> engines;
    for (const Task& task : process.tasks) {
      const TaskKind engine = task.crosses_bus() ? task.kind : TaskKind::kKernel;
      AddTo(engines[{process.streams[task.stream].device, static_cast<int64_t>(engine)}],
            Overlap(task, loop));
    }
    int64_t busiest_ns = 0;
    for (const auto& [engine, busy_ns] : engines) busiest_ns = std::max(busiest_ns, busy_ns);
    slack_ns = std::max(slack_ns, loop.length_ns() - busiest_ns);
  }
  return slack_ns;
}

}  // namespace

void AdviseOnCopyOverlap(const Case& the_case, std::vector<Advice>& all) {
  const Model& model = the_case.model;
  Suspects copies(model);
  for (size_t index = 0; index < model.processes.size(); ++index) {
    const Process& process = model.processes[index];
    for (const Landmark& mark : process.landmarks) {
      const Task* copy = CopyAt(process, mark);
      if (copy == nullptr || copy->pageable || copy->size < kSmallestOverlappedBytes ||
          process.RunsBesideKernel(*copy)) {
        continue;
      }
      copies.Add(index, mark, process.calls[mark.call].place, {copy->start_ns, copy->end_ns});
    }
  }
  copies.KeepLoops();
  // The best pipeline leaves some copies bare, and a small gain would not repay the work.
  const int64_t least_ns = std::max(the_case.least_ns, Overlap(model.span, the_case.steady) / 20);
  if (copies.total_ns() < least_ns) return;

  // If most of the gain comes from dropping the waits, that part is other advice.
  const int64_t both_ns =
      std::min(the_case.Saving(Pipeline(model, copies, true)), SlackNs(model, copies));
  if (both_ns < least_ns) return;
  const int64_t overlap_ns = both_ns - the_case.Saving(Pipeline(model, copies, false));
  if (overlap_ns < least_ns) return;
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
