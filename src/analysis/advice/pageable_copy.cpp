// Copies from or to pageable memory, which the driver stages through a buffer of its own.
#include <fmt/core.h>

#include "analysis/advice/flagged_calls.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

constexpr float kSmallestBytes = 65'536;
constexpr float kLargeBytes = 1 << 20;
constexpr int64_t kSetUpNs = 2'000;

struct Rate {
  double bytes_per_ns;
  bool measured;
};

// That of the trace's own pinned copies, else what the device's generation of PCIe reaches.
Rate PinnedRate(const Model& model) {
  double bytes = 0, time_ns = 0;
  for (const Process& process : model.processes) {
    for (const NotableCall& notable : process.notable_calls) {
      const Task* copy = CopyAt(process, notable);
      if (copy == nullptr || copy->pageable || copy->size < kLargeBytes) continue;
      bytes += copy->size;
      time_ns += static_cast<double>(copy->duration_ns());
    }
  }
  if (time_ns > 0) return {bytes / time_ns, true};
  int64_t major = kNull;
  model.selection.Scan<store::DeviceRow>(store::kAllColumns, [&](const auto& device) {
    major = std::max(major, device.compute_major);
  });
  return {major >= 9 ? 52.0 : major == 8 ? 24.0 : 12.0, false};
}

class Pin : public ChangeAtCalls {
 public:
  Pin(const Model& model, const FlaggedCalls& copies, Rate rate)
      : ChangeAtCalls(copies), model_(model), rate_(rate) {}

  void EditCall(uint32_t index, const ApiCall& call, CallPlan& plan) {
    if (!Reach(index)) return;
    plan = {plan.gap_ns, launch_ns(), false, call.blocking && !call.asynchronous};
  }
  void EditTask(uint32_t, const Task& task, TaskPlan& plan) const {
    if (!current()) return;
    const double pinned_ns = kSetUpNs + task.size / rate_.bytes_per_ns;
    if (pinned_ns < static_cast<double>(plan.duration_ns)) {
      plan.duration_ns = static_cast<int64_t>(pinned_ns);
    }
    plan.lead_ns = std::min(plan.lead_ns, 2 * launch_ns());
    plan.turnaround_ns = std::min(plan.turnaround_ns, launch_ns());
  }

 private:
  int64_t launch_ns() const { return model_.processes[process()].typical.launch_ns; }

  const Model& model_;
  Rate rate_;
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
      // The call's wait for earlier work is not the copy's fault.
      const ApiCall& call = process.calls[notable.call];
      copies.Add(index, notable, call.place, {copy->start_ns, std::max(copy->end_ns, call.end_ns)});
    }
  }
  // Uploads at the start, as of a model's weights, matter only in a run that does little else.
  if (copies.total_ns() < context.span_ns / 4) copies.KeepLoops();
  if (copies.count() == 0) return;

  const Rate rate = PinnedRate(model);
  double bytes = 0;
  for (const auto& copy : copies.all())
    bytes += copies.TaskOf(copy).size * model.processes[copy.process].weight;
  Advice& advice =
      all.emplace_back(copies.Draft("pageable_copy", context.Saving(Pin(model, copies, rate))));
  advice.title = "Pin the host memory of the copies";
  advice.evidence = fmt::format(
      "{} moved {} from or to pageable memory at {}, and held up the host meanwhile. Pinned memory "
      "{} {}.{}",
      Counted(copies.count(), "copy", "copies"),
      FormatBytes(static_cast<int64_t>(std::min(bytes, 9e18))),
      FormatRate(1e9 * bytes / static_cast<double>(std::max<int64_t>(copies.total_ns(), 1))),
      rate.measured ? "in this run reached" : "on a GPU of this generation should reach",
      FormatRate(1e9 * rate.bytes_per_ns), copies.Elsewhere());
  advice.fix =
      "Allocate the buffers once with cudaMallocHost, or pin them with cudaHostRegister. In "
      "PyTorch, use pin_memory=True.";
}

}  // namespace wg::analysis::explain
