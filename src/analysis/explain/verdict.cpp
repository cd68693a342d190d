// Puts the findings into a few sentences.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/explain/findings.h"
#include "analysis/explain/operator_words.h"
#include "analysis/explain/step_words.h"
#include "analysis/explain/words.h"
#include "analysis/ranks/names.h"
#include "analysis/ranks/rank_words.h"
#include "analysis/table/units.h"
#include "analysis/totals/diagnostics.h"
#include "analysis/totals/window_words.h"
#include "collectives/operation.h"

namespace wg::analysis::explain {
namespace {

// With kernels running for this much of the time, only they can gain much.
constexpr double kBoundShare = 0.75;

// Some time, by cause and place.
class TimeByCause {
 public:
  void Add(Cause cause, PlaceId place, int64_t time_ns) {
    by_cause[static_cast<size_t>(cause)] += static_cast<double>(time_ns);
    by_place_[{cause, place}] += static_cast<double>(time_ns);
    total += static_cast<double>(time_ns);
  }
  // The profiler's cost shows as its own pauses, as slow launches, and as the host's work.
  void TakeOutCost(double cost_ns) {
    for (const Cause cause : {Cause::kProfiler, Cause::kLaunch, Cause::kHost, Cause::kSync}) {
      const double taken_ns = std::min(cost_ns, Of(cause));
      if (taken_ns <= 0) continue;
      for (auto& [key, time] : by_place_) {
        if (key.first == cause) time *= 1 - taken_ns / Of(cause);
      }
      by_cause[static_cast<size_t>(cause)] -= taken_ns;
      total -= taken_ns;
      cost_ns -= taken_ns;
    }
    total = std::max(total, 0.0);
  }
  double Of(Cause cause) const { return by_cause[static_cast<size_t>(cause)]; }
  Cause Largest() const {
    return static_cast<Cause>(std::ranges::max_element(by_cause) - by_cause.begin());
  }
  // " at a.py:3", if one place has most of the cause's time.
  std::string Where(const Job& job, Cause cause) const {
    for (const auto& [key, time] : by_place_) {
      if (key.first == cause && time > Of(cause) / 2) return job.info().places[key.second].Phrase();
    }
    return "";
  }

  std::array<double, kCauseNames.size()> by_cause{};
  double total = 0;

 private:
  std::map<std::pair<Cause, PlaceId>, double> by_place_;
};

// Its share as the view `kernels` has it. Empty for a graph that was timed whole.
std::string ShareOfKernelTime(const Findings& findings, uint32_t name) {
  using store::KernelRow;
  int64_t own_ns = kNull, all_ns = 0, own_waited_ns = 0, all_waited_ns = 0;
  findings.selection.Scan<KernelRow>(
      store::Columns(&KernelRow::name, &KernelRow::start_ns, &KernelRow::end_ns,
                     &KernelRow::waited_ns),
      [&](const KernelRow& row) {
        const int64_t duration_ns = Elapsed(row.start_ns, row.end_ns);
        const int64_t waited_ns = std::clamp<int64_t>(row.waited_ns, 0, OrElse(duration_ns, 0));
        AddTo(all_ns, duration_ns);
        AddTo(all_waited_ns, waited_ns);
        if (row.name.id != name) return;
        AddTo(own_ns, duration_ns);
        AddTo(own_waited_ns, waited_ns);
      });
  const double share = Ratio(own_ns, all_ns);
  if (std::isnan(share)) return "";
  std::string text = fmt::format("{} of all kernel time in the {}", Percent(share),
                                 findings.is_of_span() ? "span" : "run");
  // With programmatic dependent launch, that time holds kernels' waits for one another.
  const double working = Ratio(own_ns - own_waited_ns, all_ns - all_waited_ns);
  if (std::abs(working - share) > 0.05) {
    text += fmt::format(" ({} without the time that kernels waited for the one before)",
                        Percent(working));
  }
  return text;
}

// The heaviest in the steady part. Its share is that of the tables, so that it has only one.
std::string Heaviest(const Findings& findings) {
  const std::vector<double>& times = findings.steady_kernel_ns;
  const auto most = std::ranges::max_element(times);
  if (most == times.end() || *most == 0) return "";
  const auto id = static_cast<uint32_t>(most - times.begin());
  const std::string_view name = findings.job.Text(id);
  std::vector<std::string> figures;
  if (const Steps::Loop* loop = findings.loop) {
    const int64_t on_devices = loop->counted_steps * std::ssize(findings.idle.spans);
    figures.push_back(FormatDuration(static_cast<int64_t>(*most) / on_devices) + " a step");
  } else if (findings.idle.spans.size() == 1 && !findings.is_of_span()) {
    figures.push_back(FormatDuration(static_cast<int64_t>(*most)));
  }
  figures.push_back(ShareOfKernelTime(findings, id));
  std::erase(figures, "");
  if (figures.empty()) return "";
  return fmt::format(
      " The heaviest kernel, {}, takes {}{}.", BriefName(name), fmt::join(figures, ", and "),
      collectives::IsCommunication(name) ? ", which includes its waiting for other ranks" : "");
}

std::string Scope(const Findings& findings) {
  const Steps::Loop* loop = findings.loop;
  if (loop == nullptr && !findings.focus.empty()) {
    return fmt::format("in the {} after autotuning", FormatDuration(findings.observed_steady_ns()));
  }
  if (loop == nullptr && findings.is_of_span() &&
      findings.span.length_ns() == findings.run.length_ns()) {
    return fmt::format("in its {}{}", FormatDuration(findings.observed_span_ns()),
                       findings.unobserved.span_ns > 0 ? " that were observed" : "");
  }
  if (loop == nullptr) {
    return fmt::format("in the {}{} from the first GPU work to the last",
                       FormatDuration(findings.observed_span_ns()),
                       findings.unobserved.span_ns > 0 ? " observed" : "");
  }
  const char* when = loop->warm_up > loop->first && !loop->began_unseen ? " after warm-up" : "";
  const std::string steps = Counted(loop->counted_steps, "step");
  const std::string typical = FormatDuration(AsInVerdict(findings, loop->typical_ns));
  return loop->kinds.size() > 1 ? fmt::format("across {}{}, most of about {}", steps, when, typical)
                                : fmt::format("across {} of about {}{}", steps, typical, when);
}

// "was compiling", if most of the idle time from host work has such a name.
std::string HostActivityOf(const Findings& findings, const TimeByCause& idle) {
  for (const Advice& advice : findings.advice) {
    if (!advice.host_doing.empty() && !advice.outside_steps &&
        static_cast<double>(advice.saving_ns) > idle.Of(Cause::kHost) / 2) {
      return fmt::format("was {}", advice.host_doing);
    }
  }
  return "ran code of its own";
}

struct Diagnosis {
  std::string_view bound;
  std::string_view label;
  std::string reason;
};

Diagnosis Diagnose(const Findings& findings, const TimeByCause& idle, Cause cause) {
  const std::string where = idle.Where(findings.job, cause);
  switch (cause) {
    case Cause::kLaunch:
      return {"launch", "launch-bound",
              static_cast<double>(findings.idle.steady_queued_ns) > idle.Of(cause) / 2
                  ? "because the kernels are hardly longer than the gaps between them"
                  : "because the host could not launch work as fast as it ran"};
    case Cause::kSync:
      return {"sync", "sync-bound", "because syncs" + where + " emptied the queue"};
    case Cause::kCopy: return {"copy", "copy-bound", "around blocking copies" + where};
    case Cause::kAllocation:
      return {"allocation", "allocation-bound",
              "while the host allocated and freed memory" + where};
    case Cause::kHost:
      return {"host", "host-bound", "while the host " + HostActivityOf(findings, idle)};
    case Cause::kDependency:
      return {"dependency", "held up by dependencies", "waiting for another stream or rank"};
    case Cause::kHostFunction:
      return {"host_function", "held up by host functions",
              "while a stream waited for a host function" + where};
    case Cause::kValueWait:
      return {"value_wait", "held up by waits for values",
              "while a stream waited for a value in memory or a semaphore" + where};
    case Cause::kModuleLoad:
      return {"module_load", "held up by loading", "while code was loaded or compiled" + where};
    case Cause::kProfiler:
      return {"profiler", "held up by profiling", "during the profiler's own work"};
    default: return {"unknown", "not GPU-bound", "for reasons that the trace does not show"};
  }
}

std::string Outside(const Findings& findings, const std::vector<Idle>& pieces, const char* when) {
  TimeByCause blamed;
  for (const Idle& piece : pieces) {
    if (piece.cause != Cause::kUnobserved)
      blamed.Add(piece.cause, piece.place, piece.duration_ns());
  }
  if (blamed.total < 0.05 * static_cast<double>(findings.observed_ns())) return "";
  const Cause cause = blamed.Largest();
  // The driver's own start and end look like the program's, since they are in no recorded call.
  const std::string_view what = cause == Cause::kHost ? "outside GPU calls" : InWords(cause);
  return fmt::format("{} came {} ({} {})", FormatDuration(static_cast<int64_t>(blamed.total)), when,
                     blamed.Of(cause) > blamed.total / 2 ? "mostly" : "above all", what);
}

std::string RestOfRun(const Findings& findings) {
  std::vector<std::string> parts = {
      Outside(findings, findings.before, "before the first GPU work")};
  if (!findings.focus.empty() && (findings.loop == nullptr || findings.loop->keeps_start())) {
    const int64_t warm_up_ns =
        findings.idle.steady.start_ns - findings.span.start_ns - findings.unobserved.warm_up_ns;
    if (warm_up_ns > findings.observed_ns() / 20) {
      const bool tuned = !findings.steps.tuning().names().empty();
      const bool compiled = findings.compiling_at_start_ns > warm_up_ns / 2;
      parts.push_back(fmt::format("{} went to setting up{} and warming up on the GPU{}",
                                  FormatDuration(warm_up_ns), tuned ? ", autotuning" : "",
                                  compiled ? " (mostly compiling)" : ""));
    }
  }
  parts.push_back(Outside(findings, findings.after, "after the last GPU work"));
  std::erase(parts, "");
  std::string text = fmt::format(" Of the whole {}, ", FormatDuration(findings.run.length_ns()));
  if (findings.unobserved.total_ns() > 0) {
    const int64_t windows = findings.is_of_span() ? 0 : findings.steps.windows().count();
    text += fmt::format("{} was observed, {}and all {} are of that.",
                        FormatDuration(findings.observed_ns()),
                        windows > 1 ? fmt::format("in {}, ", Counted(windows, "window")) : "",
                        windows > 1 ? "totals and shares" : "shares");
    if (parts.empty()) return text;
    text += " In it, ";
  }
  if (parts.empty()) return "";
  for (size_t i = 0; i < parts.size(); ++i) {
    text.append(i == 0 ? "" : i + 1 < parts.size() ? ", " : " and ").append(parts[i]);
  }
  return text + ".";
}

std::string SampleInWords(const Findings& findings) {
  if (!findings.sample) return "";
  const Sample& sample = *findings.sample;
  return fmt::format(
      " Savings and their evidence are scaled up from a sample: {}{}, with {} of the events. The "
      "other figures cover {}.",
      sample.steps > 0 ? Counted(sample.steps, "step") + " in " : "",
      Counted(std::ssize(sample.model.pieces), "evenly spread piece"),
      Percent(Ratio(sample.events, findings.replayed_job().events().total())),
      findings.steps.windows().cut_anywhere() ? "all the observed time" : "the whole run");
}

// Names the main loss where the advice leaves most of it. `span` is the time that `idle` is of.
std::string UnexplainedLoss(const Findings& findings, const TimeByCause& idle, double copying,
                            double span) {
  const auto devices = static_cast<double>(findings.idle.spans.size());
  const Cause cause = idle.Largest();
  const double lost = std::max(idle.Of(cause), copying);
  int64_t best_ns = 0;
  for (const Advice& advice : findings.advice) {
    if (!advice.outside_steps) best_ns = std::max(best_ns, advice.saving_ns);
  }
  if (findings.baseline.span.empty() ||
      (best_ns > 0 && (4 * static_cast<double>(best_ns) * devices >= lost || lost < span / 10))) {
    return "";
  }
  if (lost < span / 50) return " Only faster or fewer kernels would shorten it.";
  const int64_t steps = findings.loop != nullptr ? findings.loop->counted_steps : 1;
  return fmt::format(
      " The main loss is {}: {}{}, or {} of the time. No known fix would recover {}.",
      copying > idle.Of(cause)
          ? "copying while no kernel runs"
          : fmt::format("idle time from {}{}", InWords(cause), idle.Where(findings.job, cause)),
      FormatDuration(static_cast<int64_t>(lost / devices) / steps),
      findings.loop != nullptr ? " a step" : "", Percent(lost / span),
      best_ns > 0 ? "most of it" : "much of it");
}

std::string Caveats(const Findings& findings) {
  if (findings.model().processes.empty()) return "";
  if (findings.baseline.span.empty()) {
    return fmt::format(
        " The {} does not hold the calls that launched this work, so no saving can be predicted.",
        findings.is_of_span() ? "span" : "trace");
  }
  if (findings.model().selection.trace().RowCount(store::TableId::inspections) > 0) {
    return " Inspection slowed this run, so judge its timeline by a plain `warpglass trace`.";
  }
  std::string text;
  const int64_t added_ns = findings.SpanOf(findings.replayed) - findings.SpanOf(findings.baseline);
  if (findings.loop == nullptr &&
      added_ns > (findings.SpanOf(findings.replayed) - findings.unobserved.span_ns) / 20) {
    text +=
        fmt::format(" Profiling added about {} to the GPU phase; the predictions leave that out.",
                    FormatDuration(added_ns));
  }
  if (std::abs(findings.replay_error()) > 0.05) {
    text += fmt::format(
        " Take the predictions as rough: a replay with no change is {} off the recorded time.",
        Percent(std::abs(findings.replay_error())));
  }
  return text;
}

}  // namespace

Verdict VerdictOf(const Findings& findings) {
  if (findings.idle.spans.empty()) {
    const std::string text =
        !findings.advice.empty()
            ? "The trace holds measurements of kernels but no timeline, so no saving can be "
              "predicted."
        : HasDiagnostic(findings.selection.trace(), "unread_work")
            ? "The source's device work could not be read, so there is no run to explain."
        : findings.selection.kinds() != 0
            ? "No timed GPU work passes the filter, so there is nothing to explain."
            : "The trace holds no timed GPU work, so there is no run to explain.";
    return {"none", text, text};
  }
  TimeByCause idle;
  for (const auto& [key, sum] : findings.idle.sums) {
    idle.Add(static_cast<Cause>(key[1]), static_cast<PlaceId>(key[2]), sum.steady_ns);
  }
  double span = 0;
  for (const auto& [device, own] : findings.idle.spans) {
    span += static_cast<double>(findings.idle.SteadyPart(own));
  }
  const auto unobserved = static_cast<double>(findings.idle.steady_unobserved_ns);
  span = std::max(span - unobserved, 1.0);
  const bool has_gaps = findings.loop != nullptr && findings.loop->cut_ns > 0;
  const char* time = unobserved > span / 1000 || has_gaps ? "the observed time" : "the time";
  const auto copying = static_cast<double>(findings.idle.steady_copying_ns);
  const char* subject = findings.idle.spans.size() > 1 ? "the GPUs were" : "the GPU was";

  Verdict verdict{.busy_share = 1 - idle.total / span};
  const auto devices = static_cast<double>(findings.idle.spans.size());
  TimeByCause baseline = idle;
  baseline.TakeOutCost(devices *
                       static_cast<double>(findings.steady_cost_ns - findings.steady_work_cost_ns));
  const double baseline_span =
      std::max({span - (idle.total - baseline.total) -
                    devices * static_cast<double>(findings.steady_work_cost_ns),
                baseline.total, 1.0});
  verdict.baseline_busy_share = 1 - baseline.total / baseline_span;
  if (CorrectsForCost(findings)) {
    idle = std::move(baseline);
    span = baseline_span;
  }
  double faulting = 0;
  for (const Advice& advice : findings.advice) faulting += static_cast<double>(advice.stalled_ns);
  faulting = std::min(faulting, span - idle.total);

  const Cause cause = idle.Largest();
  std::string_view label;
  std::string detail;
  // A collective's kernel keeps its GPU busy. During a call of MPI the GPU is idle.
  const CommunicationTotals& ranks = findings.communication;
  const double communicating = span * ExposedShare(findings, ranks.MeanExposedNs());
  const double in_mpi =
      span * ExposedShare(findings, ranks.Mean(&CommunicationTotals::Exposed::on_host_ns));
  const double computing = span - idle.total - copying - faulting - (communicating - in_mpi);
  if (!findings.advice.empty() && findings.advice[0].kind == "straggler") {
    verdict.bound = "straggler";
    label = "held up by a straggler";
    detail = findings.advice[0].finding;
  } else if (computing < kBoundShare * span &&
             communicating > std::max({idle.Of(cause) - (cause == Cause::kDependency ? in_mpi : 0),
                                       copying, faulting})) {
    verdict.bound = "communication";
    label = IsMostlyBubbles(findings) ? "held up by pipeline bubbles" : "communication-bound";
    detail = CommunicationInWords(findings);
  } else if (computing >= kBoundShare * span) {
    verdict.bound = "gpu";
    label = "GPU-bound";
    detail = fmt::format("{} busy {} of {}", subject, Percent(1 - idle.total / span), time);
  } else if (faulting > std::max(copying, idle.Of(cause))) {
    verdict.bound = "copy";
    label = "held up by page faults";
    detail = fmt::format("kernels waited for managed memory to reach the GPU for {} of {}",
                         Percent(faulting / span), time);
  } else if (copying > idle.Of(Cause::kCopy) && copying + idle.Of(Cause::kCopy) > idle.Of(cause)) {
    verdict.bound = "copy";
    label = "copy-bound";
    detail = fmt::format("{} only copying for {} of {}, and idle for {}", subject,
                         Percent(copying / span), time, Percent(idle.total / span));
  } else {
    const Diagnosis diagnosis = Diagnose(findings, idle, cause);
    verdict.bound = diagnosis.bound;
    label = diagnosis.label;
    detail =
        fmt::format("{} idle {} of {}, {} {}", subject, Percent(idle.total / span), time,
                    idle.Of(cause) > idle.total / 2 ? "mostly" : "above all", diagnosis.reason);
  }
  const bool brief = findings.observed_span_ns() < findings.observed_ns() / 2;
  verdict.headline =
      fmt::format("{} {} is {}: {}, {}.", brief ? "While it uses the GPU, this" : "This",
                  findings.is_of_span() ? "span" : "run", label, Scope(findings), detail);
  verdict.text = verdict.headline;
  if (findings.loop != nullptr) {
    verdict.text += KindsInWords(findings) + StallsInWords(findings) + StepCostInWords(findings);
  }
  if (const model::CaptureWindows& windows = findings.steps.windows();
      windows.count() > 1 ||
      (windows.count() == 1 && findings.loop != nullptr && findings.loop->began_unseen)) {
    verdict.text += " " + Capitalised(CutStepsInWords(windows, findings.steps.Main() != nullptr));
  }
  verdict.text += RanksInWords(findings, verdict.bound);
  if (verdict.bound == "gpu") verdict.text += Heaviest(findings) + OperatorsInWords(findings);
  if (verdict.bound != "straggler" && verdict.bound != "communication")
    verdict.text += UnexplainedLoss(findings, idle, copying, span);
  verdict.text += RestOfRun(findings) + Caveats(findings) + SampleInWords(findings);
  return verdict;
}

}  // namespace wg::analysis::explain
