// Waits in a loop after which the host reads nothing, or only a few bytes such as a loss.
#include <fmt/core.h>

#include "analysis/advice/flagged_calls.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

constexpr float kScalarBytes = 4096;
constexpr uint32_t kReadEvery = 10;

// The last wait stays, since the program must wait for its results once.
class SkipWaits : public ChangeAtCalls {
 public:
  SkipWaits(const FlaggedCalls& waits, const std::vector<bool>& kept)
      : ChangeAtCalls(waits), kept_(kept) {}

  void EditCall(uint32_t index, const ApiCall&, CallPlan& plan) {
    skipped_ = Reach(index) && more() && !kept_[reached() - 1];
    if (skipped_) plan = {plan.gap_ns, 0};
  }
  // A read that is skipped copies nothing.
  void EditTask(uint32_t, const Task&, TaskPlan& plan) const { plan.dropped = skipped_; }

 private:
  const std::vector<bool>& kept_;
  bool skipped_ = false;
};

// A wait for a larger download is needed.
FlaggedCalls FindWaits(const Model& model, bool with_reads, std::vector<bool>& reads) {
  FlaggedCalls waits(model);
  KeyMap<2, bool> reading;
  for (size_t index = 0; index < model.processes.size(); ++index) {
    const Process& process = model.processes[index];
    float pending_bytes = -1;  // The largest download that no call has waited for.
    for (const NotableCall& notable : process.notable_calls) {
      const ApiCall& call = process.calls[notable.call];
      const Task* copy = CopyAt(process, notable);
      const bool downloads = copy != nullptr && copy->kind == TaskKind::kDownload;
      if (downloads) pending_bytes = std::max(pending_bytes, copy->size);
      if (!call.is_sync() && !(downloads && call.blocking)) continue;
      // What a host function or another program did may well be needed after the wait.
      const bool is_needed = call.behind_host_function || call.behind_value;
      if (!is_needed && (pending_bytes < 0 || (with_reads && pending_bytes <= kScalarBytes))) {
        waits.Add(index, notable);
        if (pending_bytes >= 0) reading[{static_cast<int64_t>(index), notable.call}] = true;
      }
      // Frameworks follow an asynchronous copy with a sync, even if the copy itself blocked.
      if (call.is_sync() || !call.asynchronous) pending_bytes = -1;
    }
  }
  waits.KeepLoops();
  reads.clear();
  for (const auto& wait : waits.all())
    reads.push_back(reading.contains({wait.process, wait.notable.call}));
  return waits;
}

int64_t SavingOf(const AdviceContext& context, const FlaggedCalls& waits,
                 const std::vector<bool>& reads) {
  if (waits.total_ns() < context.least_ns) return 0;
  std::vector<bool> kept(reads.size());
  uint32_t rounds = 0, kernels = kNone;
  for (size_t i = 0; i < reads.size(); ++i) {
    if (!reads[i]) continue;
    const uint32_t now = waits.all()[i].notable.kernels_before;
    rounds += std::exchange(kernels, now) != now;
    kept[i] = rounds % kReadEvery == 0;
  }
  return context.Saving(SkipWaits(waits, kept));
}

Advice ToAdvice(const Model& model, const FlaggedCalls& waits, const std::vector<bool>& reads,
                int64_t saving_ns) {
  Advice advice = waits.Draft("needless_sync", saving_ns);
  const FlaggedCalls::FlaggedCall& example = waits.Example();
  const ApiCall& call = waits.CallOf(example);
  const bool is_read = reads[&example - waits.all().data()];
  advice.title = is_read ? "Read results back less often" : "Remove the sync from the loop";
  advice.evidence = fmt::format(
      "The host waited for the GPU in {}, such as {}, for {} in all, {}. After each wait the GPU "
      "stood idle until the host had issued more work.{}",
      Counted(waits.count(), "call"), model.Text(call.name), FormatDuration(waits.total_ns()),
      is_read ? "to read back a few bytes" : "and copied no result back", waits.Elsewhere());
  advice.fix =
      is_read
          ? "Keep the value on the GPU and read it every tenth time, as this figure assumes. In "
            "PyTorch, .item(), .cpu(), print and `if tensor:` all wait."
      : call.ends_upload
          ? "Upload from pinned memory and do not wait for it; in PyTorch, pass non_blocking=True."
          : "Wait once, after the loop: a stream already runs its work in order. Keep the sync "
            "only "
            "if the host reads managed or mapped memory there.";
  return advice;
}

}  // namespace

void AdviseOnSyncs(const AdviceContext& context, std::vector<Advice>& all) {
  if (context.idle_ns < context.least_ns) return;
  std::vector<bool> none, reads;
  const FlaggedCalls bare = FindWaits(context.model, false, none);
  const FlaggedCalls both = FindWaits(context.model, true, reads);
  const int64_t bare_ns = SavingOf(context, bare, none);
  const int64_t both_ns =
      both.all().size() > bare.all().size() ? SavingOf(context, both, reads) : 0;
  // Reading less often changes the program more, so it has to be clearly better.
  if (both_ns >= context.least_ns &&
      (both_ns > bare_ns + bare_ns / 2 || bare_ns < context.least_ns)) {
    all.push_back(ToAdvice(context.model, both, reads, both_ns));
  } else if (bare_ns >= context.least_ns) {
    all.push_back(ToAdvice(context.model, bare, none, bare_ns));
  }
}

}  // namespace wg::analysis::explain
