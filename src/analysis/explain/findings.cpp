#include "analysis/explain/findings.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "collectives/reader.h"
#include "model/job/idle_in_span.h"
#include "model/job/idle_intervals.h"
#include "model/ranks/linker.h"

namespace wg::analysis::explain {
namespace {

// Advice must save this much, and this part of the steady steps.
constexpr int64_t kLeastSavingNs = 50'000;
constexpr int64_t kSteadyPart = 50;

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

TimeSpan CheckedRun(const Job& job) {
  if (job.info().run.length_ns() > kLongestRunNs) {
    throw Error("{} spans more than four years, so its times cannot be those of one run.",
                job.info().selection.trace().name());
  }
  return job.info().run;
}

// A replay needs all the work of a process, so a filter by device chooses processes.
Selection OfProcessesOnDevices(const Selection& selection) {
  const store::Trace& trace = selection.trace();
  Filter filter = selection.filter();
  if (filter.devices.empty() || trace.RowCount(store::TableId::processes) == 0) {
    return selection.Without(kByDevice);
  }
  std::vector<int64_t> users;
  for (const auto& [device, processes] : ProcessesByDevice(selection.Without(kByTime))) {
    users.insert(users.end(), processes.begin(), processes.end());
  }
  filter.devices.clear();
  if (!users.empty()) filter.processes = std::move(users);
  return {trace, filter};
}

// Whether its steady steps hold enough of what follows start-up to speak for the process.
bool IsRepresentative(const Steps::Loop& loop) {
  if (loop.counted_steps < 2) return false;
  const int64_t first_task = loop.steps[loop.warm_up].first_task;
  const int64_t tasks = loop.steps.back().end_task() - first_task;
  return 4 * tasks >= loop.tasks - first_task;
}

}  // namespace

Findings::Findings(const Selection& selected, const ModelLimits& limits,
                   std::vector<KernelChoice> kernel_choices)
    : selection(selected),
      job(selection.Without(kByTime | kByDevice), limits),
      run(CheckedRun(job).ClippedTo(selection.window())),
      steps(job, Nesting::kLikeliest, DevicesOf(selection)),
      steady_kernel_ns(selection.trace().text_count()),
      choices(std::move(kernel_choices)) {
  if ((selection.kinds() & (kByTime | kByDevice)) != 0) {
    part_.emplace(OfProcessesOnDevices(selection), limits);
    steps.KeepWithin(selection.window());
  }
  Job& to_replay = part_ ? *part_ : job;
  if (to_replay.whole() != nullptr) span = to_replay.whole()->span;
  ChooseFocus();
  // Mostly the advice needs nothing from the sweep, and runs beside it.
  const bool independent = !part_ && job.whole() != nullptr && job.info().observed.complete();
  const auto advise = [&] {
    if (to_replay.whole() == nullptr) sample.emplace(SampleOf(to_replay, span, steps.Main()));
    JoinRanks(sample ? sample->model : *to_replay.whole(), limits);
    ReplayWithNoChange();
    advice = Advise(ContextForAdvice());
  };
  auto advising = independent ? Async(advise) : std::async(std::launch::deferred, advise);
  IdleInSpan in_span(selection);
  SweepIdle(job, DevicesOf(selection), {&steps, &in_span.PassingOnTo({&idle, this})});
  if (part_ || job.whole() == nullptr) {
    span = {};
    for (const auto& [device, own] : idle.spans) {
      span.Include(own.start_ns);
      span.Include(own.end_ns);
    }
  }
  if (!job.info().observed.complete()) MeasureUnobserved();
  advising.get();
  if (part_ && idle.spans.empty() && has_first_task_) advice.clear();
  Rank(ContextForAdvice(), LimitsOfSavings(), advice);
  // Every program that compiles does so at its start. Only a long wait is worth a lasting cache.
  constexpr int64_t kLongCompilationNs = 15'000'000'000;
  std::erase_if(advice, [&](const Advice& each) {
    if (!each.only_once) return false;
    compiling_at_start_ns = each.saving_ns;
    return each.saving_ns < kLongCompilationNs;
  });
}

// Start-up says little about a long job, so the verdict is about the steps that follow it.
void Findings::ChooseFocus() {
  const Steps::Loop* main = steps.Main();
  if (main == nullptr || !IsRepresentative(*main)) {
    // With no loop, at least leave out the autotuning.
    const Model* whole = replayed_job().whole();
    if (whole == nullptr || whole->processes.size() != 1) return;
    const Process& process = whole->processes[0];
    const TimeSpans& trials = steps.tuning().TrialsIn(process.number);
    if (trials.empty()) return;
    const auto called = process.called();
    const auto next =
        std::ranges::lower_bound(called, trials.all().back().end_ns, {}, &Task::call_start_ns);
    if (next == called.begin() || next == called.end()) return;
    idle.steady = {next->start_ns, span.end_ns};
    focus.others = {{next->start_ns, next->call_start_ns, called.back().call_start_ns}};
    return;
  }
  loop = main;
  idle.steady = main->steady();
  idle.left_out = main->left_out;
  focus.others = main->counted;

  std::vector<const Steps::Loop*> apart;
  for (const Steps::Loop& each : steps.loops()) {
    if (!IsRepresentative(each)) continue;
    focus.by_process[each.process] = each.counted;
    if (&each != main && Overlap(each.steady(), idle.steady) == 0) apart.push_back(&each);
  }
  std::ranges::sort(apart, {}, [](const Steps::Loop* each) { return each->steady().start_ns; });
  steps_in_a_row_ = main->steady_steps;
  int64_t end_ns = -kNever;
  for (const Steps::Loop* each : apart) {
    if (each->steady().start_ns < end_ns) continue;
    end_ns = each->steady().end_ns;
    steps_in_a_row_ += each->steady_steps;
  }
}

SavingLimits Findings::LimitsOfSavings() const {
  std::map<int64_t, WideSum> by_device;
  for (const auto& [key, sum] : idle.sums) by_device[key[0]] += sum.steady_ns;
  WideSum idle_ns = 0;
  for (const auto& [device, own] : idle.spans) {
    // A device may also stand idle before its first task, and after its last.
    const int64_t outside_ns = idle.SteadyPart(focus.empty() ? run : span) - idle.SteadyPart(own);
    idle_ns = std::max(idle_ns, by_device[device] + outside_ns);
  }
  // A GPU that waits in a collective is busy, and has nothing to do.
  int64_t waiting_ns = 0;
  for (const auto& [key, rank] : communication.ranks)
    waiting_ns = std::max(waiting_ns, rank.wait_ns);
  idle_ns += waiting_ns;
  idle_ns = std::max<WideSum>(idle_ns - (steady_cost_ns - steady_work_cost_ns), 0);
  const auto scaled = [&](WideSum time_ns) {
    return Clamped(loop != nullptr ? time_ns * steps_in_a_row_ / loop->counted_steps : time_ns);
  };
  if (loop == nullptr || loop->left_out.empty())
    return {scaled(idle_ns), scaled(idle.steady_copying_ns)};
  // The steps that were left out may have had fewer stalls than the others.
  WideSum all_idle_ns = idle_ns + loop->left_out.Within(idle.steady) - loop->cut_ns;
  for (size_t i = loop->warm_up; i < loop->end; ++i)
    all_idle_ns -= loop->IsLeftOut(loop->steps[i]) ? loop->BusyNs(i) : 0;
  return {std::min(scaled(idle_ns), Clamped(all_idle_ns * steps_in_a_row_ / loop->steady_steps)),
          scaled(idle.steady_copying_ns)};
}

void Findings::OnModel(const Model& stretch) {
  const TimeSpan window = selection.window();
  const std::vector<int64_t> devices = DevicesOf(selection);
  const auto is_selected = [&](const Process& process, const Task& task) {
    return window.Touches(task) && IsChosen(devices, process.streams[task.stream].device);
  };
  for (const Process& process : stretch.processes) {
    for (const Task& task : process.tasks) {
      if (!task.computes() || !stretch.stretch.Owns(task) || !is_selected(process, task)) continue;
      steady_kernel_ns[task.name] += static_cast<double>(idle.SteadyPart(task));
      for (KernelChoice& choice : choices) {
        if (!choice.names[task.name] || steps.tuning().IsTrial(process.number, task.call_start_ns))
          continue;
        ++choice.launches;
        AddTo(choice.kernel_ns, task.duration_ns());
      }
    }
  }
  if (!has_first_task_ && stretch.span.start_ns < stretch.stretch.span.end_ns) {
    has_first_task_ = true;
    before = ClippedIdle(BeforeFirstTask(stretch), window);
  }
  if (stretch.stretch.span.end_ns == kNever) after = ClippedIdle(AfterLastTask(stretch), window);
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
      .steady_ns = mean(!focus.empty() ? idle.steady_unobserved_ns : between_ns + edges_ns)};
}

void Findings::JoinRanks(Model& to_replay, const ModelLimits& limits) {
  if (!collectives::MayCommunicate(selection.trace())) return;
  const RankFilter filter(selection);
  ForEachRankStretch(selection.trace(), selection.window(), limits,
                     [&](const RankStretch& stretch) {
                       communication.Add(stretch, filter, idle.steady.ClippedTo(selection.window()),
                                         idle.left_out);
                       LinkRanks(stretch, to_replay);
                     });
  FinishRankLinks(to_replay);
}

void Findings::ReplayWithNoChange() {
  recorded = AsRecorded(model());
  const std::vector<Replayed> kept = ReplayUnchanged(model(), ProfilerCost::kKept, focus);
  replayed = Combine(model(), kept);
  const bool has_costs = std::ranges::any_of(model().processes, [](const Process& process) {
    const ProfilerCosts& cost = process.cost;
    return !process.overheads.empty() ||
           cost.launch_ns + cost.call_ns + cost.detail_ns + cost.graph_node_ns > 0;
  });
  baselines = has_costs ? ReplayUnchanged(model(), ProfilerCost::kTakenOut, focus) : kept;
  baseline = Combine(model(), baselines);
  for (size_t i = 0; loop != nullptr && i < kept.size(); ++i) {
    const Process& process = model().processes[i];
    if (process.number != loop->process) continue;
    AddTo(steady_cost_ns, process.Weighted(kept[i].focus_ns - baselines[i].focus_ns));
    AddTo(steady_work_cost_ns,
          process.Weighted(kept[i].focus_work_ns - baselines[i].focus_work_ns));
  }
  steady_cost_ns =
      std::clamp<int64_t>(steady_cost_ns, 0, std::max<int64_t>(observed_steady_ns() - 1, 0));
  steady_work_cost_ns = std::clamp<int64_t>(steady_work_cost_ns, 0, steady_cost_ns);
}

int64_t Findings::observed_steady_ns() const {
  // Steps may begin before the first task and end after the last.
  return idle.SteadyPart(loop != nullptr ? idle.steady : span) - unobserved.steady_ns;
}

int64_t Findings::MeanStepNs() const {
  return loop != nullptr ? Mean(observed_steady_ns() - steady_cost_ns, loop->counted_steps) : kNull;
}

int64_t Findings::PerStep(int64_t saving_ns) const {
  return loop != nullptr && saving_ns != kNull ? saving_ns / steps_in_a_row_ : kNull;
}

AdviceContext Findings::ContextForAdvice() const {
  const int64_t span_ns = OrElse(observed_span_ns(), 0);
  int64_t steady_ns = idle.SteadyPart(span) - unobserved.steady_ns;
  if (loop != nullptr)
    steady_ns = Clamped(WideSum{steady_ns} * steps_in_a_row_ / loop->counted_steps);
  return {.model = model(),
          .baseline = baseline,
          .steady = idle.steady,
          .span_ns = span_ns,
          .steady_ns = steady_ns,
          .least_ns = std::max({kLeastSavingNs, steady_ns / kSteadyPart}),
          .idle_ns = sample ? span_ns : MostIdleNs(model()),
          .baselines = baselines,
          .focus = focus,
          .tuning = steps.tuning(),
          .loop = loop,
          .communication = communication};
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
                    std::max<int64_t>(observed_ns(), 0) + overhang_ns());
}

int64_t Findings::overhang_ns() const {
  if (!is_of_span() || sample || recorded.span.empty() || run.empty()) return 0;
  // Savings are differences between replays, and that of a short span may run longer than it did.
  return std::max(recorded.span.length_ns() - Overlap(recorded.span, run),
                  OrElse(replayed.span.length_ns(), 0) - run.length_ns());
}

int64_t Findings::baseline_ns() const {
  return observed_ns() == kNull ? kNull : observed_ns() + overhang_ns() - OrElse(profiler_ns(), 0);
}

double Findings::replay_error() const {
  const auto observed = [&](const Replayed& one) {
    return Elapsed(unobserved.span_ns, SpanOf(one));
  };
  return Ratio(observed(replayed), observed(recorded)) - 1;
}

}  // namespace wg::analysis::explain
