#include "analysis/explain/step_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/explain/words.h"
#include "analysis/table/units.h"
#include "model/job/quantiles.h"

namespace wg::analysis::explain {
namespace {

// Stalls and the profiler's cost are worth a sentence from this part of the steps' time.
constexpr int64_t kNotablePart = 20;

// Sums over slow steps, less as many typical ones.
struct Excess {
  void Add(const Steps::Loop& loop, size_t index, int64_t sign) {
    const Step step = loop.steps[index];
    const Steps::Profile own = loop.ProfileOf(index);
    for (const auto& [key, time_ns] : own.idle_ns) AddTo(profile.idle_ns[key], sign * time_ns);
    for (const auto& [name, time_ns] : own.work_ns) AddTo(profile.work_ns[name], sign * time_ns);
    AddTo(duration_ns, sign * step.duration_ns());
    AddTo(busy_ns, sign * loop.BusyNs(index));
    launches += sign * step.launches;
  }

  Steps::Profile profile;
  int64_t duration_ns = 0;
  int64_t busy_ns = 0;
  int64_t launches = 0;
};

}  // namespace

std::string Difference(const Job& job, const Steps::Loop& loop, std::span<const size_t> slow) {
  constexpr size_t kMostParts = 2;
  Excess excess;
  for (const size_t index : slow) {
    excess.Add(loop, index, 1);
    excess.Add(loop, loop.KindOf(loop.steps[index]).typical, -1);
  }
  const auto each = [&](int64_t time_ns) { return FormatDuration(time_ns / std::ssize(slow)); };
  std::map<Cause, int64_t> causes;
  for (const auto& [key, time_ns] : excess.profile.idle_ns) AddTo(causes[key.first], time_ns);

  std::vector<std::pair<int64_t, std::string>> parts;
  for (const auto& [cause, more_ns] : causes) {
    if (more_ns < excess.duration_ns / 8) continue;
    std::string where;
    for (const auto& [key, there_ns] : excess.profile.idle_ns) {
      if (key.first == cause && there_ns > more_ns / 2)
        where = job.info().places[key.second].Phrase();
    }
    parts.emplace_back(
        more_ns, fmt::format("{} more idle time from {}{}", each(more_ns), InWords(cause), where));
  }
  for (const auto& [name, more_ns] : excess.profile.work_ns) {
    if (more_ns < excess.duration_ns / 8) continue;
    parts.emplace_back(more_ns,
                       fmt::format("{} more in {}", each(more_ns), BriefName(job.Text(name))));
  }
  std::ranges::sort(parts, std::greater());
  parts.resize(std::min(parts.size(), kMostParts));
  if (parts.empty()) {
    const bool busier = excess.busy_ns > excess.duration_ns / 2;
    parts.emplace_back(
        0, fmt::format("{} more {}",
                       each(busier ? excess.busy_ns : excess.duration_ns - excess.busy_ns),
                       busier ? "GPU work, over many kernels" : "idle time"));
  }
  if (const int64_t launches = excess.launches / std::ssize(slow); launches != 0) {
    parts.emplace_back(0, fmt::format("{} {}", Counted(std::abs(launches), "launch", "launches"),
                                      launches > 0 ? "more" : "fewer"));
  }
  std::string text;
  for (const auto& part : parts) text.append(text.empty() ? "" : "; ").append(part.second);
  return text;
}

int64_t FirstTokenNs(const Steps::Loop& loop) {
  if (loop.kinds.back().name != kPrefill) return kNull;
  Quantiles steady, all;
  for (size_t i = loop.first; i < loop.end; ++i) {
    const Step step = loop.steps[i];
    if (loop.KindOf(step).name != kPrefill) continue;
    // The time before the first launch may be a wait for the request.
    const int64_t time_ns = step.end_ns - std::max(step.start_ns, step.launch_ns);
    all.Add(time_ns);
    if (i >= loop.warm_up && loop.IsComparable(step)) steady.Add(time_ns);
  }
  return steady.Median(all.Median(kNull));
}

bool CorrectsForCost(const Findings& findings) {
  return findings.loop != nullptr &&
         findings.steady_cost_ns > findings.observed_steady_ns() / kNotablePart;
}

int64_t AsInVerdict(const Findings& findings, int64_t step_ns) {
  return CorrectsForCost(findings) ? std::max(step_ns - findings.StepCostNs(), step_ns / 2)
                                   : step_ns;
}

std::string KindsInWords(const Findings& findings) {
  const Steps::Loop& loop = *findings.loop;
  if (loop.kinds.size() < 2) return "";
  std::string list;
  for (const Steps::Loop::Kind& kind : loop.kinds) {
    list += fmt::format("{}{} ({} of about {})",
                        list.empty()                  ? ""
                        : &kind == &loop.kinds.back() ? " and "
                                                      : ", ",
                        kind.name,
                        kind.counted_steps > 0 ? Counted(kind.counted_steps, "step")
                                               : "only in warm-up, with a step",
                        FormatDuration(AsInVerdict(findings, kind.typical_ns)));
  }
  std::string text = fmt::format(" The loop has {} kinds of step: {}.", loop.kinds.size(), list);
  if (const int64_t time_ns = FirstTokenNs(loop); time_ns != kNull) {
    text += fmt::format(" The time to first token is about {}.",
                        FormatDuration(AsInVerdict(findings, time_ns)));
  }
  return text;
}

std::string StallsInWords(const Findings& findings) {
  constexpr int64_t kMostCompared = 1000;
  const Steps::Loop& loop = *findings.loop;
  const int64_t steady_ns = findings.observed_steady_ns();
  if (loop.stalled_ns <= steady_ns / kNotablePart) {
    // Steps may also scatter so widely that none stands out.
    const int64_t mean_ns = Mean(steady_ns, loop.counted_steps);
    if (loop.kinds.size() > 1 || mean_ns - loop.typical_ns <= loop.typical_ns / 10) return "";
    return fmt::format(" On average, one step follows another every {}.",
                       FormatDuration(AsInVerdict(findings, mean_ns)));
  }
  std::vector<size_t> slow;
  int64_t seen = 0;
  for (size_t i = loop.warm_up; i < loop.end; ++i) {
    const Step step = loop.steps[i];
    if (loop.IsSlow(step) && !loop.IsLeftOut(step) &&
        seen++ % (loop.stalls / kMostCompared + 1) == 0) {
      slow.push_back(i);
    }
  }
  return fmt::format(
      " {} lost {}, which is {} of the steps' time. {} had {}.", Counted(loop.stalls, "slow step"),
      FormatDuration(loop.stalled_ns), Percent(Ratio(loop.stalled_ns, steady_ns)),
      loop.stalls == 1 ? "It" : "On average, each", Difference(findings.job, loop, slow));
}

std::string StepCostInWords(const Findings& findings) {
  const Steps::Loop& loop = *findings.loop;
  std::string text;
  if (CorrectsForCost(findings)) {
    text = fmt::format(
        " These figures and the savings leave out the profiler's cost, as far as the trace can "
        "tell: about {} of a recorded step of {}.",
        FormatDuration(findings.StepCostNs()), FormatDuration(loop.typical_ns));
  }
  if (const int64_t left_out = loop.steady_steps - loop.counted_steps; left_out > 0) {
    text +=
        fmt::format(" {} not counted, since sampling stacks and operators slowed the host there.",
                    Counted(left_out, "further step is", "further steps are"));
  }
  return text;
}

}  // namespace wg::analysis::explain
