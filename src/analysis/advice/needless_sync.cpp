// Waits in a loop after which the host reads nothing, or only a few bytes such as a loss.
#include <fmt/core.h>

#include "analysis/advice/flagged_calls.h"
#include "analysis/explain/words.h"
#include "analysis/table/units.h"
#include "model/operators/task_sites.h"

namespace wg::analysis::explain {
namespace {

constexpr float kScalarBytes = 4096;
constexpr uint32_t kReadEvery = 10;

// By called task: whether it counts or lists the true values of a mask.
std::vector<bool> FindMaskWork(const AdviceContext& context, const Process& process) {
  const Sites& sites = context.model.places.task_sites().sites();
  std::vector<bool> found;
  for (const SiteId site : context.model.places.task_sites().Of(process))
    found.push_back(sites.op(sites[site].op).name == "aten::nonzero");
  return found;
}

// The program must wait for its results once. With steps, that wait follows their last launch and
// is not among these. Without, it is the last of them. The cure for a mask needs no count of it, so
// the launches for that go too, and no such wait is kept.
class SkipWaits : public ChangeAtCalls {
 public:
  SkipWaits(const AdviceContext& context, const FlaggedCalls& waits, const std::vector<bool>& kept)
      : ChangeAtCalls(waits),
        context_(context),
        waits_(waits),
        kept_(kept),
        has_masks_(context.HasName("aten::nonzero")) {}

  void EditCall(uint32_t index, const ApiCall& call, CallPlan& plan) {
    if (index == 0) BeginProcess();
    const Task* task =
        next_task_ < process_->called_tasks && process_->tasks[next_task_].call == index
            ? &process_->tasks[next_task_]
            : nullptr;
    const bool for_mask =
        has_masks_ &&
        (task != nullptr ? of_mask_[next_task_] : next_task_ > 0 && of_mask_[next_task_ - 1]);
    const bool reads = task != nullptr && task->kind == TaskKind::kDownload;
    if (Reach(index)) {
      skipped_ = (!context_.focus.empty() || more()) && (for_mask || !kept_[reached() - 1]);
    } else if (for_mask) {
      skipped_ = task != nullptr && context_.IsSteady(*process_, call.start_ns);
    } else {
      // The asynchronous copy that the next call waits for.
      skipped_ =
          reads && more() && !kept_[reached()] && waits_.all()[reached()].notable.call == index + 1;
    }
    if (!skipped_) return;
    // The framework's own time for the operator goes with it.
    const bool is_dispatch = (for_mask || (reads && process_->typical.of_framework)) &&
                             plan.gap_ns <= process_->typical.long_gap_ns;
    plan = {is_dispatch ? 0 : plan.gap_ns, 0};
  }
  // A read that is skipped copies nothing.
  void EditTask(uint32_t index, const Task&, TaskPlan& plan) {
    next_task_ = index + 1;
    plan.dropped = skipped_;
  }

 private:
  void BeginProcess() {
    process_ = &context_.model.processes[process()];
    if (has_masks_) of_mask_ = FindMaskWork(context_, *process_);
  }

  const AdviceContext& context_;
  const FlaggedCalls& waits_;
  const std::vector<bool>& kept_;
  bool has_masks_;
  const Process* process_ = nullptr;
  std::vector<bool> of_mask_;
  uint32_t next_task_ = 0;
  bool skipped_ = false;
};

// A wait for a larger download is needed.
FlaggedCalls FindWaits(const AdviceContext& context, bool with_reads, std::vector<bool>& reads) {
  const Model& model = context.model;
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
      if (call.unseen) pending_bytes = std::max(pending_bytes, 0.0F);  // The read comes after it.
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
  waits.KeepSteady(context);
  waits.KeepLoops();
  reads.clear();
  for (const auto& wait : waits.all())
    reads.push_back(reading.contains({wait.process, wait.notable.call}));
  return waits;
}

// The last read of every tenth round stays. A round is a step, or else the reads between two
// kernels.
std::vector<bool> KeptReads(const AdviceContext& context, const FlaggedCalls& waits,
                            const std::vector<bool>& reads) {
  std::vector<bool> kept(reads.size());
  const auto round_of = [&](const FlaggedCalls::FlaggedCall& wait) -> size_t {
    const Steps::Loop* loop = context.loop;
    if (loop == nullptr || loop->process != context.model.processes[wait.process].number)
      return wait.notable.kernels_before;
    return loop->steps.PartitionPoint(
        [&](const Step& step) { return step.launch_ns <= wait.span.start_ns; });
  };
  size_t rounds = 0, round = SIZE_MAX, last = 0;
  for (size_t i = 0; i < reads.size(); ++i) {
    if (!reads[i]) continue;
    const size_t now = round_of(waits.all()[i]);
    if (std::exchange(round, now) == now) {
      kept[last] = false;
    } else {
      ++rounds;
    }
    kept[i] = rounds % kReadEvery == 0;
    last = i;
  }
  return kept;
}

int64_t SavingOf(const AdviceContext& context, const FlaggedCalls& waits,
                 const std::vector<bool>& reads) {
  if (waits.total_ns() < context.least_ns) return 0;
  const std::vector<bool> kept = KeptReads(context, waits, reads);
  return context.Saving(SkipWaits(context, waits, kept));
}

// What to write in the place of an operator that waits.
struct SyncingOperator {
  const char* pattern;
  const char* cure;
  bool needs_value = false;  // So the wait can only be made rarer.
};

// The first that matches counts.
constexpr std::array<SyncingOperator, 7> kSyncingOperators{{
    {"aten::is_nonzero",
     "`if tensor:` needs the value on the host. Choose with torch.where, or test it every tenth "
     "step, as this figure assumes.",
     true},
    {"aten::item",
     ".item() and float() need the value on the host. Keep it as a tensor, and read it every tenth "
     "step, as this figure assumes.",
     true},
    {"aten::nonzero*",
     "The size of its result must be read back. Use torch.where, or nonzero_static."},
    {"aten::index*",
     "Indexing by a boolean mask must read back how many are true. Use torch.where or masked_fill, "
     "or multiply by the mask. Indexes from the CPU should be on the GPU already."},
    {"aten::masked_select", "The size of its result must be read back. Use torch.where."},
    {"aten::*unique*", "The size of its result must be read back. Use a result of fixed size."},
    {"aten::repeat_interleave",
     "The size of its result must be read back, unless you pass output_size."},
}};

// In a plain trace only the waits of the sampled steps have an operator.
std::string_view OperatorOfWaits(const Model& model, const FlaggedCalls& waits) {
  std::map<std::string_view, int64_t> times;
  for (const FlaggedCalls::FlaggedCall& wait : waits.BesideExample()) {
    const Process& process = model.processes[wait.process];
    const ApiCall& call = waits.CallOf(wait);
    const std::string_view name =
        model.places.OperatorAt(process.host, process.threads[call.thread].id, call.start_ns);
    if (name.starts_with("aten::")) AddTo(times[name], call.duration_ns());
  }
  const auto most = std::ranges::max_element(times, {}, [](auto& each) { return each.second; });
  return most != times.end() ? most->first : "";
}

Advice ToAdvice(const Model& model, const FlaggedCalls& waits, const std::vector<bool>& reads,
                int64_t saving_ns) {
  Advice advice = waits.Draft("needless_sync", saving_ns);
  const FlaggedCalls::FlaggedCall& example = waits.Example();
  const ApiCall& call = waits.CallOf(example);
  const bool is_read = reads[&example - waits.all().data()];
  const std::string_view op = OperatorOfWaits(model, waits);
  const int64_t read_count = std::ranges::count(reads, true);
  advice.title = is_read            ? "Read results back less often"
                 : call.ends_upload ? "Do not wait for the upload"
                                    : "Remove the sync from the loop";
  const std::string why = read_count == std::ssize(reads) ? "to read back a few bytes"
                          : read_count > 0
                              ? fmt::format("{} of them to read back a few bytes",
                                            Percent(Ratio(read_count, std::ssize(reads))))
                          : call.ends_upload ? "each time for an upload"
                                             : "and these copied no result back";
  advice.evidence = fmt::format(
      "The host waited for the GPU in {}, such as {}{}, for {} in all, {}. After each wait the GPU "
      "stood idle until the host had issued more work.{}{}",
      Counted(waits.count(), "call"), model.Text(call.name),
      op.empty() ? "" : fmt::format(" in {}", op), FormatDuration(waits.total_ns()), why,
      DescribeLibrary(model, waits, advice), waits.Elsewhere());
  if (call.unseen) {
    const int64_t rests = std::ranges::count_if(waits.all(), [&](const auto& wait) {
      return waits.CallOf(wait).unseen && waits.CallOf(wait).kind == CallKind::kEventSync;
    });
    advice.count -= advice.count * rests / std::ssize(waits.all());
    advice.evidence = fmt::format(
        "The host waited for the GPU's results {}, for {} in all. After each wait the GPU stood "
        "idle until the host had issued more work.{}",
        Counted(advice.count, "time"), FormatDuration(waits.total_ns()), waits.Elsewhere());
    advice.fix =
        "Keep the value on the GPU and wait only every tenth step, as this figure assumes. In JAX, "
        "float(), print, np.asarray and block_until_ready all wait.";
    return advice;
  }
  const auto* known = std::ranges::find_if(kSyncingOperators,
                                           [&](auto& each) { return Matches(each.pattern, op); });
  if (known != kSyncingOperators.end() && !known->needs_value)
    advice.title = fmt::format("Avoid the wait in {}", op);
  advice.fix =
      known != kSyncingOperators.end() ? known->cure
      : is_read
          ? "Keep the value on the GPU and read it every tenth step, as this figure assumes. In "
            "PyTorch, .item(), .cpu(), print and `if tensor:` all wait."
      : call.ends_upload
          ? "Upload from pinned memory and do not wait for it; in PyTorch, pass non_blocking=True. "
            "Make a constant once, before the loop: torch.tensor(..., device=\"cuda\") waits too."
          : "Wait once, after the loop: a stream already runs its work in order. Keep the sync "
            "only if the host reads managed or mapped memory there.";
  return advice;
}

}  // namespace

void AdviseOnSyncs(const AdviceContext& context, std::vector<Advice>& all) {
  if (context.idle_ns < context.least_ns) return;
  std::vector<bool> none, reads;
  const FlaggedCalls bare = FindWaits(context, false, none);
  const FlaggedCalls both = FindWaits(context, true, reads);
  const int64_t bare_ns = SavingOf(context, bare, none);
  const int64_t both_ns =
      both.all().size() > bare.all().size() ? SavingOf(context, both, reads) : 0;
  // Reading less often changes the program more, so it has to be clearly better.
  if (both_ns >= context.least_ns &&
      (both_ns > bare_ns + bare_ns / 2 || bare_ns < context.least_ns)) {
    all.push_back(ToAdvice(context.model, both, reads, both_ns));
  } else if (bare_ns >= context.least_ns) {
    Advice& advice = all.emplace_back(ToAdvice(context.model, bare, none, bare_ns));
    if (const int64_t others = both.count() - bare.count(); others > 0)
      advice.evidence += fmt::format(" Another {} read a result back.", Counted(others, "wait"));
  }
}

}  // namespace wg::analysis::explain
