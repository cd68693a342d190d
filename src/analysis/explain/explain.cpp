#include "analysis/explain/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/explain/findings.h"
#include "analysis/explain/saving_words.h"
#include "analysis/explain/step_words.h"
#include "analysis/explain/tables.h"
#include "analysis/explain/words.h"
#include "analysis/memory/memory_advice.h"
#include "analysis/memory/memory_summary.h"
#include "analysis/ranks/hang_summary.h"
#include "analysis/ranks/names.h"
#include "analysis/summary/summary_lines.h"
#include "analysis/table/arrange.h"
#include "analysis/table/units.h"
#include "analysis/totals/diagnostics.h"
#include "analysis/totals/ranks.h"
#include "base/error.h"
#include "store/scan.h"
#include "store/source.h"

namespace wg::analysis {
namespace {

using namespace explain;  // NOLINT: this file only lays out what that namespace found.

constexpr size_t kTextRows = 5;
constexpr size_t kMostSlowSteps = 100;

// Only a recording shows that a kernel never finished.
bool HasRecording(const store::Trace& trace) {
  return std::ranges::any_of(store::ReadAll<store::RunRow>(trace), store::IsRecording);
}

std::string Heading(const Advice& advice) {
  const Place& place = advice.place;
  if (place.kind == Place::Kind::kCall) return advice.title;
  const char* relation = advice.before_place ? "before " : place.line == kNull ? "in " : "";
  return fmt::format("{} ({}{})", advice.title, relation, place.text);
}

int64_t StepSavingOf(const Findings& findings, const Advice& advice) {
  return advice.outside_steps ? kNull : findings.PerStep(advice.saving_ns);
}

// Empty if it cannot be predicted.
std::string AdviceSavingInWords(const Findings& findings, const Advice& advice) {
  if (advice.memory.step_bytes != kNull)
    return FormatBytes(advice.memory.step_bytes) + " of memory a step";
  if (advice.memory.bytes != kNull) return FormatBytes(advice.memory.bytes) + " of memory";
  if (advice.saving_ns == kNull) return "";
  if (const int64_t step_ns = StepSavingOf(findings, advice); step_ns != kNull) {
    return fmt::format(
        "{}, and {} in {}", StepSavingInWords(findings, step_ns), FormatDuration(advice.saving_ns),
        findings.loop->cut_ns > 0 || findings.loop->began_unseen ? "the observed steps" : "all");
  }
  return SavingInWords(findings, advice.saving_ns) +
         (advice.outside_steps && findings.loop != nullptr ? ", but nothing in a steady step" : "");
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
    report.sections.push_back(Record("observed", {{"observed_ns", findings.observed_ns()},
                                                  {"unobserved_ns", findings.unobserved.total_ns()},
                                                  {"windows", findings.steps.windows().count()}}));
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
               {"library_line", Unit::kName},
               {"job_rank"},
               {"saving_bytes", Unit::kBytes},
               {"step_bytes", Unit::kBytes},
               {"failing_step"},
               {"peak_bytes", Unit::kBytes}});
  const RankNames names(findings.selection.trace());
  // A process that is alone in the replay has all its faults.
  const std::vector<Process>& processes = findings.model().processes;
  const bool is_alone = std::ranges::all_of(
      processes, [&](const Process& each) { return each.number == processes[0].number; });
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
               store::Text(advice.library_line),
               names.RankOf(is_alone ? advice.process : advice.only_process),
               advice.memory.bytes,
               advice.memory.step_bytes,
               advice.memory.failing_step,
               advice.memory.peak_bytes});
    SummaryLines lines;
    lines.Add("Saves", AdviceSavingInWords(findings, advice));
    if (!is_alone && advice.only_process != kNull && advice.kind != "straggler" &&
        names.RankOf(advice.only_process) != kNull)
      lines.Add("Who", Capitalised(names.Of(advice.only_process)));
    lines.Add("Why", advice.evidence);
    lines.Add("How", advice.fix);
    report.sections.emplace_back(lines.Finish()).title =
        fmt::format("{}. {}", rank, Heading(advice));
  }
  report.sections.push_back({"advice", "", std::move(table), Section::Shape::kData});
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

Report Explain(const Selection& selected, std::span<const WhatIf> what_ifs,
               const ModelLimits& limits) {
  if (const FilterKinds useless = selected.kinds() & ~kExplainFilters; useless != 0) {
    throw UsageError("an explanation cannot be filtered by {}.\n  It can by {}.", Describe(useless),
                     Describe(kExplainFilters));
  }
  Report of_hangs;
  const Selection selection =
      HasRecording(selected.trace()) ? AddHangs(selected, of_hangs) : selected;
  Findings findings(selection, limits, ChooseKernels(selection.trace(), what_ifs));
  const Verdict verdict = VerdictOf(findings);
  MemoryFindings memory(selected, &findings.steps);
  AddMemoryAdvice(memory, findings.advice);
  Report report{.notes = DiagnosticsOf(selection).Warnings()};
  report.sections = std::move(of_hangs.sections);
  AddOutOfMemory(memory, report);
  for (const store::DiagnosticRow& row : selection.trace().Diagnostics()) {
    if (row.code == "slow_step")
      report.sections.push_back(Prose("", std::string(row.message.view)));
  }
  report.sections.push_back(VerdictRecord(findings, verdict));
  report.sections.push_back(Prose("", verdict.text));
  AddBasis(findings, report);
  AddWhatIfs(findings, what_ifs, report);
  AddAdvice(findings, report);
  AddMemoryUse(memory, report);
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

void AddBriefExplanation(const Selection& selection, Report& report) {
  constexpr size_t kFixes = 3;
  Findings findings(selection, {});
  MemoryFindings memory(selection, &findings.steps);
  SummaryLines lines;
  // Speed is not what a job needs that has run out of memory.
  if (findings.idle.spans.empty() || memory.is_fatal()) {
    findings.advice.clear();
  } else {
    lines.Add("Verdict", VerdictOf(findings).headline);
    if (const int64_t cost_ns = findings.StepCostNs(); cost_ns > 0) {
      lines.Add("Step", fmt::format("about {} without the profiler, which adds about {} ({}).",
                                    FormatDuration(findings.MeanStepNs()), FormatDuration(cost_ns),
                                    Percent(Ratio(cost_ns, findings.MeanStepNs()))));
    }
  }
  AddMemoryAdvice(memory, findings.advice);
  for (size_t i = 0; i < std::min(findings.advice.size(), kFixes); ++i) {
    const Advice& advice = findings.advice[i];
    const std::string saving = AdviceSavingInWords(findings, advice);
    lines.Add(
        fmt::format("Fix {}", i + 1),
        fmt::format("{}.{}", Heading(advice), saving.empty() ? "" : " Saves " + saving + "."));
  }
  AddMemoryUse(memory, report);
  report.sections.push_back(lines.Finish());
}

}  // namespace wg::analysis
