#include "analysis/advice/advice.h"

#include "base/parallel.h"

#include <algorithm>
#include <future>

namespace wg::analysis::explain {

namespace {

// Advice about the time outside the steps must save this part of the GPU phase.
constexpr int64_t kOutsidePart = 20;

// A graph cannot hold a sync, so the advice to remove that comes first.
void PutSyncBeforeGraph(const ApiWords& words, std::vector<Advice>& all) {
  const auto sync = std::ranges::find(all, "needless_sync", &Advice::kind);
  if (sync == all.end()) return;
  const auto graph = std::ranges::find_if(all, [&](const Advice& advice) {
    return std::ranges::count(advice.prevented_at, sync->place.text) > 0;
  });
  if (graph == all.end()) return;
  sync->evidence += fmt::format(" It also prevents the use of {}.", words.graph);
  if (graph < sync) std::rotate(graph, sync, sync + 1);
}

// A graph would gain more, but one argument to the optimizer gains much of that, and a plain
// optimizer cannot be captured.
void PutOptimizerBeforeGraph(std::vector<Advice>& all) {
  const auto optimizer = std::ranges::find(all, "optimizer", &Advice::kind);
  const auto graph = std::ranges::find(all.begin(), optimizer, "tiny_launches", &Advice::kind);
  if (optimizer != all.end() && graph != optimizer && optimizer->saving_ns > graph->saving_ns / 4)
    std::rotate(graph, optimizer, optimizer + 1);
}

// Other fixes make all ranks faster, and leave the late one as late as it is. Other advice on its
// line would say the same again, unless it is that on input, which tells more.
void PutStragglersFirst(std::vector<Advice>& all) {
  const auto others = std::ranges::stable_partition(
      all, [](const Advice& advice) { return advice.kind == "straggler"; });
  const std::span<const Advice> stragglers(all.begin(), others.begin());
  const auto repeats = std::ranges::remove_if(others, [&](const Advice& advice) {
    return std::ranges::any_of(stragglers, [&](const Advice& straggler) {
      const bool is_of_gaps =
          advice.kind == "host_work" || (advice.kind == "input_pipeline" && !straggler.is_input);
      return is_of_gaps && advice.place.text == straggler.place.text &&
             advice.only_process == straggler.only_process;
    });
  });
  all.erase(repeats.begin(), repeats.end());
}

}  // namespace

AdviceContext::Savings AdviceContext::Compare(const std::vector<Replayed>& changed) const {
  const int64_t run_ns = baseline.end_ns - Combine(model, changed).end_ns;
  if (focus.empty()) return {run_ns, run_ns};
  WideSum saved_ns = 0;
  if (loop == nullptr || model.meetings.empty()) {
    saved_ns = SavedInFocus(model, baselines, changed);
  } else {
    // Ranks move in step, but each leaves other steps out of its focus.
    for (size_t i = 0; i < changed.size(); ++i) {
      const Process& process = model.processes[i];
      if (process.number == loop->process)
        saved_ns += process.Weighted(baselines[i].focus_ns - changed[i].focus_ns);
    }
  }
  // The steps that the profiler slowed would gain as the others do.
  if (loop != nullptr) saved_ns = saved_ns * loop->steady_steps / loop->counted_steps;
  return {Clamped(saved_ns), run_ns};
}

void AdviceContext::SetSaving(Savings savings, Advice& advice) const {
  advice.outside_steps = savings.steady_ns != kNull && savings.steady_ns < least_ns &&
                         savings.run_ns >= std::max(least_ns, span_ns / kOutsidePart);
  advice.saving_ns = advice.outside_steps ? savings.run_ns : savings.steady_ns;
}

AdviceContext::Savings AdviceContext::SavingsOnKernels(const std::vector<bool>& chosen,
                                                       double factor) const {
  struct Scale {
    void Begin(size_t index) { process = &context.model.processes[index]; }
    void EditTask(uint32_t, const Task& task, TaskPlan& plan) const {
      if (!task.computes() || !chosen[task.name] || context.IsTrial(*process, task)) return;
      constexpr double kLongestNs = 1e17;
      plan.duration_ns = static_cast<int64_t>(
          std::min(static_cast<double>(plan.duration_ns) * factor, kLongestNs));
    }
    const AdviceContext& context;
    const std::vector<bool>& chosen;
    double factor;
    const Process* process = nullptr;
  };
  return SavingsOf(Scale{*this, chosen, factor});
}

std::vector<bool> AdviceContext::KernelsNamed(std::string_view name) const {
  std::vector<bool> chosen(model.selection.trace().text_count());
  for (uint32_t text = 0; text < chosen.size(); ++text) chosen[text] = model.Text(text) == name;
  return chosen;
}

bool AdviceContext::HasName(std::string_view prefix) const {
  for (uint32_t text = 0; text < model.selection.trace().text_count(); ++text) {
    if (model.Text(text).starts_with(prefix)) return true;
  }
  return false;
}

bool AdviceContext::RunsOnlyInTrials(std::string_view name) const {
  if (tuning.names().empty()) return false;
  const std::vector<bool> chosen = KernelsNamed(name);
  bool runs = false;
  for (const Process& process : model.processes) {
    for (const Task& task : process.tasks) {
      if (!chosen[task.name]) continue;
      if (!IsTrial(process, task)) return false;
      runs = true;
    }
  }
  return runs;
}

int64_t AdviceContext::PointAtKernel(std::string_view name, Advice& advice) const {
  const std::vector<bool> chosen = KernelsNamed(name);
  advice.kernel = name;
  advice.on_host = false;
  int64_t total_ns = kNull;
  std::pair<bool, int64_t> best(false, -1);
  double launches = 0;
  for (const Process& process : model.processes) {
    for (const Task& task : process.tasks) {
      if (!task.computes() || !chosen[task.name] || IsTrial(process, task)) continue;
      launches += process.weight;
      AddTo(total_ns, process.Weighted(task.duration_ns()));
      const std::pair score(IsSteady(process, task.call_start_ns), task.duration_ns());
      if (score <= best) continue;
      best = score;
      advice.instance = {task.start_ns, task.end_ns};
      advice.device = process.streams[task.stream].device;
      advice.process = process.number;
      if (task.call != kNone) advice.place = model.places[process.calls[task.call].place];
    }
  }
  if (launches > 0) advice.count = std::llround(launches);
  return total_ns;
}

std::vector<Advice> Advise(const AdviceContext& context) {
  std::vector<std::future<std::vector<Advice>>> results;
  results.reserve(kAdvisers.size());
  for (const Adviser adviser : kAdvisers) {
    results.push_back(Async([&context, adviser] {
      std::vector<Advice> found;
      adviser(context, found);
      return found;
    }));
  }
  std::vector<Advice> all;
  for (auto& result : results) std::ranges::move(result.get(), std::back_inserter(all));
  return all;
}

void Rank(const AdviceContext& context, SavingLimits limits, std::vector<Advice>& all) {
  for (Advice& advice : all) {
    if (!advice.on_host || advice.outside_steps) continue;
    const WideSum most_ns =
        WideSum{limits.idle_ns} + (advice.shortens_copies ? limits.copying_ns : 0);
    advice.saving_ns = std::min(advice.saving_ns, Clamped(most_ns));
  }
  std::erase_if(all, [&](const Advice& advice) {
    return advice.saving_ns != kNull && advice.saving_ns < context.least_ns;
  });
  std::vector<std::string_view> symptoms;
  for (const Advice& advice : all) std::ranges::copy(advice.explains, std::back_inserter(symptoms));
  std::erase_if(
      all, [&](const Advice& advice) { return std::ranges::count(symptoms, advice.kind) > 0; });
  std::ranges::stable_sort(all, std::greater(), [](const Advice& advice) {
    return std::pair(!advice.outside_steps, advice.saving_ns);
  });
  PutSyncBeforeGraph(context.words(), all);
  PutOptimizerBeforeGraph(all);
  PutStragglersFirst(all);
}

}  // namespace wg::analysis::explain
