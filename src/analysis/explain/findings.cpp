#include "analysis/explain/findings.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"

namespace wg::analysis::explain {
namespace {

// Advice must save this much, and these parts of the steady steps and of the GPU phase.
constexpr int64_t kLeastSavingNs = 50'000;
constexpr int64_t kSteadyPart = 50;
constexpr int64_t kSpanPart = 500;

// Within this the replay's sums of times stay far from overflow.
constexpr int64_t kLongestRunNs = int64_t{1} << 57;

// No device was idle for longer than its busiest stream was.
int64_t MostIdleNs(const Model& model) {
  std::map<int64_t, int64_t> busiest_ns;
  for (const Process& process : model.processes) {
    for (const Stream& stream : process.streams) {
      busiest_ns[stream.device] = std::max(busiest_ns[stream.device], stream.busy_ns);
    }
  }
  int64_t idle_ns = 0;
  for (const auto& [device, busy_ns] : busiest_ns) {
    idle_ns = std::max(idle_ns, OrElse(model.span.length_ns(), 0) - busy_ns);
  }
  return idle_ns;
}

}  // namespace

Findings::Findings(const Selection& selection, const ModelLimits& limits,
                   std::vector<KernelChoice> kernel_choices)
    : job(selection, limits),
      run(job.info().run),
      span(job.whole() != nullptr ? job.whole()->span : TimeSpan()),
      replaying(Async([this] {
        if (run.length_ns() > kLongestRunNs) {
          throw Error("{} spans more than four years, so its times cannot be those of one run.",
                      job.info().selection.trace().name());
        }
        if (job.whole() != nullptr) ReplayWithNoChange();
      })),
      steps(job),
      steady_kernel_ns(selection.trace().text_count()),
      choices(std::move(kernel_choices)) {
  // Start-up says little about a long job, so the verdict is about the steps that follow it.
  if (const Steps::Loop* main = steps.Main()) {
    const int64_t tasks = main->steps.back().end_task() - main->steps[main->warm_up].first_task;
    if (main->steps.size() - main->warm_up >= 2 && 2 * tasks >= main->tasks) {
      loop = main;
      idle.steady = main->steady();
    }
  }
  // Mostly the advice needs nothing from the sweep, and runs beside it.
  const bool independent = job.whole() != nullptr && job.info().observed.complete();
  const auto advise = [&] {
    replaying.get();
    if (job.whole() == nullptr) {
      sample.emplace(SampleOf(job, span, steps.Main()));
      ReplayWithNoChange();
    }
    advice = Advise(ContextForAdvice());
  };
  auto advising = independent ? Async(advise) : std::async(std::launch::deferred, advise);
  SweepIdle(job, {}, {&idle, &steps, this});
  if (job.whole() == nullptr) {
    for (const auto& [device, own] : idle.spans) {
      span.Include(own.start_ns);
      span.Include(own.end_ns);
    }
  }
  if (!job.info().observed.complete()) MeasureUnobserved();
  advising.get();
}

void Findings::OnModel(const Model& stretch) {
  for (const Process& process : stretch.processes) {
    for (const Task& task : process.tasks) {
      if (!task.computes() || !stretch.stretch.Owns(task)) continue;
      steady_kernel_ns[task.name] += static_cast<double>(Overlap(task, idle.steady));
      for (KernelChoice& choice : choices) {
        if (!choice.names[task.name]) continue;
        ++choice.launches;
        AddTo(choice.kernel_ns, task.duration_ns());
      }
    }
  }
  if (!has_first_task_ && stretch.span.start_ns < stretch.stretch.span.end_ns) {
    has_first_task_ = true;
    before = BeforeFirstTask(stretch);
  }
  if (stretch.stretch.span.end_ns == kNever) after = AfterLastTask(stretch);
}

bool Findings::OnIdle(int64_t /*device*/, const Idle& piece) {
  if (piece.cause == Cause::kUnobserved) {
    unobserved_before_steady_ns_ += Overlap(piece, {-kNever, idle.steady.start_ns});
  }
  return true;
}

void Findings::MeasureUnobserved() {
  if (idle.spans.empty()) return;
  WideSum before_ns = 0, between_ns = 0, after_ns = 0, edges_ns = 0;
  for (const auto& [device, own] : idle.spans) {
    const TimeSpans& first = job.info().observed.MissedIn(own.first_process);
    const TimeSpans& last = job.info().observed.MissedIn(own.last_process);
    before_ns += first.Within({run.start_ns, own.start_ns});
    between_ns += idle.unobserved_ns[device];
    after_ns += last.Within({own.end_ns, run.end_ns});
    edges_ns +=
        first.Within({span.start_ns, own.start_ns}) + last.Within({own.end_ns, span.end_ns});
  }
  const auto mean = [&](WideSum sum) { return Clamped(sum / std::ssize(idle.spans)); };
  unobserved = {
      .before_ns = mean(before_ns),
      .between_ns = mean(between_ns),
      .after_ns = mean(after_ns),
      .span_ns = mean(between_ns + edges_ns),
      .warm_up_ns = mean(unobserved_before_steady_ns_),
      .steady_ns = mean(loop != nullptr ? idle.steady_unobserved_ns : between_ns + edges_ns)};
}

void Findings::ReplayWithNoChange() {
  recorded = AsRecorded(model());
  replayed = ReplayUnchanged(model(), ProfilerCost::kKept);
  const bool has_costs = std::ranges::any_of(model().processes, [](const Process& process) {
    const ProfilerCosts& cost = process.cost;
    return !process.overheads.empty() || cost.launch_ns + cost.call_ns + cost.graph_node_ns > 0;
  });
  baseline = has_costs ? ReplayUnchanged(model(), ProfilerCost::kTakenOut) : replayed;
}

AdviceContext Findings::ContextForAdvice() const {
  const int64_t span_ns = OrElse(observed_span_ns(), 0);
  const int64_t steady_ns = Overlap(span, idle.steady) - unobserved.steady_ns;
  return {.model = model(),
          .baseline = baseline,
          .steady = idle.steady,
          .span_ns = span_ns,
          .steady_ns = steady_ns,
          .least_ns = std::max({kLeastSavingNs, steady_ns / kSteadyPart, span_ns / kSpanPart}),
          .idle_ns = sample ? span_ns : MostIdleNs(model())};
}

int64_t Findings::SpanOf(const Replayed& replay) const {
  if (!sample || replay.span.empty()) return replay.span.length_ns();
  return Clamped(WideSum{span.length_ns()} + replay.span.length_ns() - recorded.span.length_ns());
}

int64_t Findings::profiler_ns() const {
  if (baseline.span.empty()) return kNull;
  int64_t start_up_ns = 0;
  for (const Process& process : model().processes) {
    // A filter may have left the start out.
    if (run.start_ns > model().selection.origin_ns()) break;
    start_up_ns = std::max(start_up_ns, process.cost.start_up_ns);
  }
  return std::clamp(Clamped(WideSum{replayed.end_ns} - baseline.end_ns + start_up_ns), int64_t{0},
                    std::max<int64_t>(observed_ns(), 0));
}

int64_t Findings::baseline_ns() const {
  return observed_ns() == kNull ? kNull : observed_ns() - OrElse(profiler_ns(), 0);
}

double Findings::replay_error() const {
  const auto observed = [&](const Replayed& one) {
    return Elapsed(unobserved.span_ns, SpanOf(one));
  };
  return Ratio(observed(replayed), observed(recorded)) - 1;
}

}  // namespace wg::analysis::explain
