#include "analysis/explain/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "analysis/explain/findings.h"
#include "analysis/explain/step_words.h"
#include "analysis/explain/tables.h"
#include "analysis/explain/words.h"
#include "analysis/summary/summary_lines.h"
#include "analysis/table/arrange.h"
#include "analysis/table/units.h"
#include "analysis/totals/diagnostics.h"
#include "analysis/totals/ranks.h"
#include "base/error.h"
#include "model/name_pattern.h"

namespace wg::analysis {
namespace {

using namespace explain;  // NOLINT: this file only lays out what that namespace found.

constexpr size_t kTextRows = 5;
constexpr size_t kMostSlowSteps = 100;
constexpr double kMostSpeedUp = 1e6;

std::string Heading(const Advice& advice) {
  const Place& place = advice.place;
  if (place.kind == Place::Kind::kCall) return advice.title;
  const char* relation = advice.before_place ? "before " : place.line == kNull ? "in " : "";
  return fmt::format("{} ({}{})", advice.title, relation, place.text);
}

// What savings are shares of. The summary's shares are of the time as it was recorded.
std::string BaselineInWords(const Findings& findings) {
  const char* time = findings.unobserved.total_ns() > 0 ? "observed time"
                     : findings.is_of_span()            ? "span"
                                                        : "run";
  const bool cuts_much = findings.overhang_ns() > findings.observed_ns() / 50;
  return fmt::format("{}{}{}", time, cuts_much ? " and the work that it cuts" : "",
                     findings.profiler_ns() <= 0 ? ""
                     : cuts_much                 ? ", without profiling"
                                                 : " without profiling");
}

// "12.00 ms: 45% of the GPU phase, 9% of the run"
std::string SavingInWords(const Findings& findings, int64_t saving_ns) {
  const double of_span = Ratio(saving_ns, findings.baseline_span_ns());
  const double of_run = Ratio(saving_ns, findings.baseline_ns());
  const std::string span =
      of_span > 1.1 * of_run ? Percent(std::min(of_span, 1.0)) + " of the GPU phase, " : "";
  return fmt::format("{}: {}{} of the {}", FormatDuration(saving_ns), span, Percent(of_run),
                     BaselineInWords(findings));
}

// "5.10 ms a step: 9% of 60.00 ms"
std::string StepSavingInWords(const Findings& findings, int64_t step_saving_ns) {
  const int64_t mean_ns = findings.MeanStepNs();
  const bool scatters =
      std::abs(mean_ns + findings.StepCostNs() - findings.loop->typical_ns) > mean_ns / 10;
  return fmt::format("{} a step: {} of {}{}", FormatDuration(step_saving_ns),
                     Percent(Ratio(step_saving_ns, mean_ns)), scatters ? "the mean " : "",
                     FormatDuration(mean_ns));
}

int64_t StepSavingOf(const Findings& findings, const Advice& advice) {
  return advice.outside_steps ? kNull : findings.PerStep(advice.saving_ns);
}

std::string SavingInWords(const Findings& findings, const Advice& advice) {
  if (const int64_t step_ns = StepSavingOf(findings, advice); step_ns != kNull) {
    return fmt::format("{}, and {} in all", StepSavingInWords(findings, step_ns),
                       FormatDuration(advice.saving_ns));
  }
  return SavingInWords(findings, advice.saving_ns) +
         (advice.outside_steps && findings.loop != nullptr ? ", but nothing in a steady step" : "");
}

Section Prose(std::string title, const std::string& text) {
  Section section{"", std::move(title), Table({{"text", Unit::kProse, Priority::kEssential}}),
                  Section::Shape::kList};
  section.table.Add({text});
  return section;
}

Section VerdictRecord(const Findings& findings, const Verdict& verdict) {
  const Steps::Loop* loop = findings.steps.Main();
  if (loop != nullptr && loop->first == loop->end) loop = nullptr;  // A span holds no whole step.
  const std::string from = loop == nullptr ? "" : loop->range.empty() ? "kernels" : loop->range;
  return Record("verdict",
                {{"bound", verdict.bound},
                 {"text", verdict.text},
                 {"run_ns", findings.run.length_ns()},
                 {"span_ns", findings.span.length_ns()},
                 {"busy_share", verdict.busy_share},
                 {"profiler_ns", findings.profiler_ns()},
                 {"baseline_ns", findings.baseline_ns()},
                 {"replayed_span_ns", findings.SpanOf(findings.replayed)},
                 {"replay_error", findings.replay_error()},
                 {"steps", loop != nullptr ? loop->end - loop->first : 0},
                 {"step_ns", loop != nullptr ? loop->typical_ns : kNull},
                 {"steps_from", store::Text(from)},
                 {"baseline_step_ns", findings.MeanStepNs()},
                 {"baseline_busy_share", verdict.baseline_busy_share},
                 {"stalls", findings.loop != nullptr ? loop->stalls : kNull},
                 {"stalled_ns", findings.loop != nullptr ? loop->stalled_ns : kNull},
                 {"first_token_ns", findings.loop != nullptr ? FirstTokenNs(*loop) : kNull},
                 {"step_cost_ns", findings.StepCostNs()},
                 {"baseline", BaselineInWords(findings)}});
}

Section KindsOfStep(const Steps::Loop* loop) {
  Table table({{"kind"}, {"steps", Unit::kCount}, {"step_ns", Unit::kDuration}});
  if (loop != nullptr && loop->kinds.size() > 1) {
    for (const Steps::Loop::Kind& kind : loop->kinds) {
      table.Add({kind.name, kind.counted_steps, kind.typical_ns});
    }
  }
  return {"step_kinds", "", std::move(table), Section::Shape::kData};
}

// What the figures rest on, if that is not the whole run.
void AddBasis(const Findings& findings, Report& report) {
  if (findings.unobserved.total_ns() > 0) {
    report.sections.push_back(
        Record("observed", {{"observed_ns", findings.observed_ns()},
                            {"unobserved_ns", findings.unobserved.total_ns()}}));
  }
  if (const auto& sample = findings.sample) {
    const int64_t events = findings.replayed_job().events().total();
    report.sections.push_back(
        Record("sample", {{"pieces", sample->model.pieces.size()},
                          {"steps", sample->steps > 0 ? sample->steps : kNull},
                          {"events", sample->events},
                          {"share", Ratio(sample->events, events)}}));
  }
}

void AddAdvice(const Findings& findings, Report& report) {
  Table table({{"rank"},
               {"kind"},
               {"title", Unit::kProse},
               {"saving_ns", Unit::kDuration},
               {"saving_share", Unit::kShare},
               {"span_share", Unit::kShare},
               {"side"},
               {"where", Unit::kName},
               {"file", Unit::kName},
               {"line"},
               {"evidence", Unit::kProse},
               {"fix", Unit::kProse},
               {"count", Unit::kCount},
               {"start_ns", Unit::kTime},
               {"end_ns", Unit::kTime},
               {"device"},
               {"process"},
               {"thread"},
               {"kernel", Unit::kName},
               {"step_saving_ns", Unit::kDuration},
               {"step_share", Unit::kShare},
               {"module", Unit::kName},
               {"library_line", Unit::kName}});
  table.origin_ns = findings.model().selection.origin_ns();
  for (const Advice& advice : findings.advice) {
    const size_t rank = table.size() + 1;
    const int64_t step_ns = StepSavingOf(findings, advice);
    table.Add({rank,
               advice.kind,
               advice.title,
               advice.saving_ns,
               Ratio(advice.saving_ns, findings.baseline_ns()),
               Ratio(advice.saving_ns, findings.baseline_span_ns()),
               advice.on_host ? "host" : "gpu",
               store::Text(advice.place.text),
               store::Text(advice.place.file),
               advice.place.line,
               advice.evidence,
               advice.fix,
               advice.count,
               advice.instance.start_ns,
               advice.instance.end_ns,
               advice.device,
               advice.process,
               advice.thread,
               store::Text(advice.kernel),
               step_ns,
               Ratio(step_ns, findings.MeanStepNs()),
               store::Text(advice.module),
               store::Text(advice.library_line)});
    SummaryLines lines;
    if (advice.saving_ns != kNull) lines.Add("Saves", SavingInWords(findings, advice));
    lines.Add("Why", advice.evidence);
    lines.Add("How", advice.fix);
    report.sections.emplace_back(lines.Finish()).title =
        fmt::format("{}. {}", rank, Heading(advice));
  }
  report.sections.push_back({"advice", "", std::move(table), Section::Shape::kData});
}

std::vector<KernelChoice> ChooseKernels(const store::Trace& trace,
                                        std::span<const WhatIf> what_ifs) {
  std::vector<KernelChoice> choices;
  for (const WhatIf& what_if : what_ifs) {
    NamePattern::OfKernels(trace, what_if.kernel).Mark(trace, choices.emplace_back().names);
  }
  return choices;
}

void AddWhatIfs(const Findings& findings, std::span<const WhatIf> what_ifs, Report& report) {
  Table table({{"kernel", Unit::kName},
               {"speedup", Unit::kReal},
               {"launches", Unit::kCount},
               {"kernel_ns", Unit::kDuration},
               {"saving_ns", Unit::kDuration},
               {"saving_share", Unit::kShare},
               {"step_saving_ns", Unit::kDuration}});
  for (size_t i = 0; i < what_ifs.size(); ++i) {
    const WhatIf& what_if = what_ifs[i];
    const auto& [chosen, launches, kernel_ns] = findings.choices[i];
    if (launches == 0) {
      throw Error(
          "no timed kernel has '{}' in its name.\n  `warpglass report --view kernels` "
          "lists them.",
          what_if.kernel);
    }
    const auto [steady_ns, saving_ns] =
        findings.ContextForAdvice().SavingsOnKernels(chosen, 1 / what_if.speedup);
    const int64_t step_ns = findings.PerStep(steady_ns);
    table.Add({what_if.kernel, what_if.speedup, launches, kernel_ns, saving_ns,
               Ratio(saving_ns, findings.baseline_ns()), step_ns});
    const std::string in_step =
        step_ns == kNull || step_ns == 0
            ? ""
            : fmt::format("That would {} {}. ", step_ns > 0 ? "save" : "cost",
                          StepSavingInWords(findings, std::abs(step_ns)));
    const std::string outcome =
        saving_ns == kNull ? "The trace lacks the calls that a prediction needs"
        : saving_ns == 0
            ? "The run would take just as long"
            : fmt::format("The run would be {} by {}", saving_ns > 0 ? "shorter" : "longer",
                          SavingInWords(findings, std::abs(saving_ns)));
    report.sections.push_back(
        Prose(fmt::format("If {} ran {:g} times as fast", what_if.kernel, what_if.speedup),
              fmt::format("{}{}. Its {} took {}.", in_step, outcome,
                          Counted(launches, "launch", "launches"), FormatDuration(kernel_ns))));
  }
  report.sections.push_back({"what_if", "", std::move(table), Section::Shape::kData});
}

// The mean over the devices, each of which has its own time before and after its work.
Table TimeParts(const Findings& findings) {
  Table table({{"part"}, {"total_ns", Unit::kDuration}, {"share", Unit::kShare}});
  const TimeSpan run = findings.run;
  const auto devices = std::ssize(findings.idle.spans);
  if (devices == 0) return table;
  WideSum before_ns = 0, after_ns = 0;
  for (const auto& [device, span] : findings.idle.spans) {
    before_ns += span.start_ns - run.start_ns;
    after_ns += run.end_ns - span.end_ns;
  }
  std::array<WideSum, kCauseNames.size()> causes{};
  for (const auto& [key, sum] : findings.idle.sums) causes[key[1]] += sum.total_ns;
  causes[static_cast<size_t>(Cause::kUnobserved)] =
      WideSum{findings.unobserved.total_ns()} * devices;
  std::vector<std::pair<std::string_view, int64_t>> parts;
  for (size_t i = 0; i < causes.size(); ++i) {
    if (causes[i] > 0) parts.emplace_back(kCauseNames[i], Clamped(causes[i] / devices));
  }
  std::ranges::stable_sort(parts, std::greater(), [](const auto& part) { return part.second; });
  parts.emplace(parts.begin(), "before",
                Clamped(before_ns / devices) - findings.unobserved.before_ns);
  parts.emplace_back("after", Clamped(after_ns / devices) - findings.unobserved.after_ns);
  int64_t busy_ns = run.length_ns();
  for (const auto& part : parts) busy_ns -= part.second;
  parts.emplace(parts.begin() + 1, "busy", busy_ns);
  for (const auto& [name, time_ns] : parts) {
    const bool observed = name != NameOf(Cause::kUnobserved);
    table.Add({name, time_ns, Ratio(observed ? time_ns : kNull, findings.observed_ns())});
  }
  return table;
}

}  // namespace

WhatIf ParseWhatIf(std::string_view text) {
  const size_t equals = text.rfind('=');
  std::string_view number = equals == text.npos ? "" : text.substr(equals + 1);
  if (number.ends_with('x')) number.remove_suffix(1);
  WhatIf what_if{std::string(text.substr(0, equals))};
  const auto [end, error] = std::from_chars(number.begin(), number.end(), what_if.speedup);
  if (what_if.kernel.empty() || error != std::errc() || end != number.end() ||
      !(what_if.speedup >= 1 / kMostSpeedUp && what_if.speedup <= kMostSpeedUp)) {
    throw UsageError(
        "'{}' is not a part of a kernel's name and a speed-up.\n  Write it like gemm=2x, with a "
        "factor from 0.000001 to 1000000.",
        text);
  }
  return what_if;
}

Report Explain(const Selection& selection, std::span<const WhatIf> what_ifs,
               const ModelLimits& limits) {
  if (const FilterKinds useless = selection.kinds() & ~kExplainFilters; useless != 0) {
    throw UsageError("an explanation cannot be filtered by {}.\n  It can by {}.", Describe(useless),
                     Describe(kExplainFilters));
  }
  const Findings findings(selection, limits, ChooseKernels(selection.trace(), what_ifs));
  const Verdict verdict = VerdictOf(findings);
  Report report{.notes = DiagnosticsOf(selection).Warnings()};
  report.sections.push_back(VerdictRecord(findings, verdict));
  report.sections.push_back(Prose("", verdict.text));
  AddBasis(findings, report);
  AddWhatIfs(findings, what_ifs, report);
  AddAdvice(findings, report);
  const auto add = [&](const char* key, std::string title, Table table, const char* more) {
    report.sections.push_back(
        {key, std::move(title), std::move(table), Section::Shape::kTable, kTextRows, more});
  };
  report.sections.push_back(
      {"time", fmt::format("Where the {}'s time went", findings.is_of_span() ? "span" : "run"),
       TimeParts(findings)});
  add("idle", "Why the GPU was idle", Arrange(IdleTable(findings.job, findings.idle), {"total_ns"}),
      "warpglass report --view idle");
  add("outside", "Before the first GPU work and after the last",
      OutsideTable(findings.job, findings.before, findings.after), "--format json");
  const Steps::Loop* loop = findings.steps.Main();
  add("slow_steps",
      loop == nullptr          ? ""
      : loop->kinds.size() > 1 ? "Slow steps, against the typical one of their kind"
                               : fmt::format("Slow steps, against a typical one of {}",
                                             FormatDuration(loop->kinds[0].typical_ns)),
      SlowStepsTable(findings.job, findings.steps, selection.window(), kMostSlowSteps),
      "warpglass report --view steps");
  report.sections.push_back(KindsOfStep(findings.loop));
  const auto lacks_line = [](const Advice& advice) { return advice.place.line == kNull; };
  if (std::ranges::any_of(findings.advice, lacks_line) && !findings.model().places.has_stacks() &&
      !findings.baseline.span.empty()) {
    report.notes.emplace_back("for source lines, record with `warpglass trace`.");
  }
  if ((selection.kinds() & kByDevice) != 0 && !findings.advice.empty()) {
    report.notes.emplace_back("the advice is for all the work of the processes on these devices.");
  }
  Ranks(selection.trace()).AddTo(report);
  return report;
}

Section BriefExplanation(const Selection& selection) {
  constexpr size_t kFixes = 3;
  const Findings findings(selection, {});
  SummaryLines lines;
  if (findings.idle.spans.empty()) return lines.Finish();
  lines.Add("Verdict", VerdictOf(findings).headline);
  if (const int64_t cost_ns = findings.StepCostNs(); cost_ns > 0) {
    lines.Add("Step", fmt::format("about {} without the profiler, which adds about {} ({}).",
                                  FormatDuration(findings.MeanStepNs()), FormatDuration(cost_ns),
                                  Percent(Ratio(cost_ns, findings.MeanStepNs()))));
  }
  for (size_t i = 0; i < std::min(findings.advice.size(), kFixes); ++i) {
    const Advice& advice = findings.advice[i];
    const std::string worth =
        advice.saving_ns == kNull ? "" : " Saves " + SavingInWords(findings, advice) + ".";
    lines.Add(fmt::format("Fix {}", i + 1), fmt::format("{}.{}", Heading(advice), worth));
  }
  return lines.Finish();
}

}  // namespace wg::analysis
