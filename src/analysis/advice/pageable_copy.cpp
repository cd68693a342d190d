// Copies from or to pageable memory, which the driver stages through a buffer of its own.
#include <fmt/core.h>

#include "analysis/advice/bus_rate.h"
#include "analysis/advice/flagged_calls.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

constexpr float kSmallestBytes = 65'536;
constexpr int64_t kSetUpNs = 2'000;  // What the smallest copy takes on an H200.

double PinnedNs(const Task& copy, BusRate rate) { return kSetUpNs + copy.size / rate.bytes_per_ns; }

// A copy is staged before it starts, but the call's wait for earlier work is not its fault.
TimeSpan WithStaging(const Process& process, const ApiCall& call, const Task& copy) {
  int64_t start_ns = copy.has_edges ? copy.start_ns : std::min(call.start_ns, copy.start_ns);
  const auto before = process.TasksBefore(process.streams[copy.stream], copy.start_ns);
  if (!before.empty()) {
    start_ns = std::clamp(process.tasks[before.back()].end_ns, start_ns, copy.start_ns);
  }
  return {start_ns, std::max(copy.end_ns, call.end_ns)};
}

class Pin : public ChangeAtCalls {
 public:
  Pin(const Model& model, const FlaggedCalls& copies, BusRate rate)
      : ChangeAtCalls(copies), model_(model), rate_(rate) {}

  void EditCall(uint32_t index, const ApiCall& call, CallPlan& plan) {
    if (!Reach(index)) return;
    plan = {plan.gap_ns, launch_ns(), false, call.blocking && !call.asynchronous};
  }
  void EditTask(uint32_t, const Task& task, TaskPlan& plan) const {
    if (!current()) return;
    const double pinned_ns = PinnedNs(task, rate_);
    if (pinned_ns < static_cast<double>(plan.duration_ns)) {
      plan.duration_ns = static_cast<int64_t>(pinned_ns);
    }
    plan.lead_ns = std::min(plan.lead_ns, 2 * launch_ns());
    plan.turnaround_ns = std::min(plan.turnaround_ns, launch_ns());
  }

 private:
  int64_t launch_ns() const { return model_.processes[process()].typical.launch_ns; }

  const Model& model_;
  BusRate rate_;
};

}  // namespace

void AdviseOnPageableCopies(const AdviceContext& context, std::vector<Advice>& all) {
  const Model& model = context.model;
  FlaggedCalls copies(model);
  for (size_t index = 0; index < model.processes.size(); ++index) {
    const Process& process = model.processes[index];
    for (const NotableCall& notable : process.notable_calls) {
      const Task* copy = CopyAt(process, notable);
      if (copy == nullptr || !copy->pageable || copy->size < kSmallestBytes) continue;
      const ApiCall& call = process.calls[notable.call];
      copies.Add(index, notable, call.place, WithStaging(process, call, *copy));
    }
  }
  // Uploads at the start, as of a model's weights, matter only in a run that does little else.
  if (copies.total_ns() < context.span_ns / 4) {
    copies.KeepSteady(context);
    copies.KeepLoops();
  }
  if (copies.count() == 0) return;

  const BusRate rate = PinnedRate(model);
  double bytes = 0, pinned_ns = 0, freed_ns = 0;
  for (const auto& copy : copies.all()) {
    const Task& task = copies.TaskOf(copy);
    const ApiCall& call = copies.CallOf(copy);
    const double weight = model.processes[copy.process].weight;
    const auto took_ns = static_cast<double>(copy.span.length_ns());
    const double then_ns = std::min(PinnedNs(task, rate), took_ns);
    bytes += weight * task.size;
    pinned_ns += weight * then_ns;
    // An asynchronous call would not hold up the host at all.
    freed_ns +=
        weight * (call.asynchronous ? std::max(took_ns, static_cast<double>(call.duration_ns()))
                                    : took_ns - then_ns);
  }
  const auto whole = [](double amount) { return static_cast<int64_t>(std::min(amount, 9e18)); };
  Advice& advice = all.emplace_back(copies.Draft("pageable_copy", kNull));
  context.SetSaving(context.SavingsOf(Pin(model, copies, rate)), advice);
  advice.saving_ns = std::min(advice.saving_ns, whole(freed_ns));
  advice.shortens_copies = true;
  advice.title = "Pin the host memory of the copies";
  advice.evidence = fmt::format(
      "{} moved {} from or to pageable memory, and held up the host meanwhile. With the driver's "
      "staging they took {}, which is {}. Pinned memory {} {}, and would take {}.{}",
      Counted(copies.count(), "copy", "copies"), FormatBytes(whole(bytes)),
      FormatDuration(copies.total_ns()),
      FormatRate(1e9 * bytes / static_cast<double>(std::max<int64_t>(copies.total_ns(), 1))),
      rate.measured ? "in this run reached" : "on a GPU of this generation should reach",
      FormatRate(1e9 * rate.bytes_per_ns), FormatDuration(whole(pinned_ns)), copies.Elsewhere());
  advice.fix = fmt::format("Allocate the buffers once {}. In PyTorch, use pin_memory=True.",
                           context.words().pinning);
}

}  // namespace wg::analysis::explain
