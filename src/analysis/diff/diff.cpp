#include "analysis/diff/diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/diff/cautions.h"
#include "analysis/diff/elapsed.h"
#include "analysis/diff/gate.h"
#include "analysis/diff/sections.h"
#include "analysis/diff/step_times.h"
#include "analysis/table/units.h"
#include "analysis/totals/activity.h"
#include "analysis/totals/diagnostics.h"
#include "base/parallel.h"
#include "model/capture_windows.h"
#include "os/memory.h"
#include "store/scan.h"

namespace wg::analysis {
namespace {

using store::TableId;

// The events of two runs, or of their steady steps, matched by name.
struct NamedChanges {
  NamedChanges(const Compared& before, const Compared& after, std::optional<double> run_noise) {
    const auto compare = [&](const std::vector<TableId>& tables, const NoiseModel& model) {
      return std::make_shared<const Changes>(
          CompareTables(before, after, tables, model.With(run_noise)));
    };
    kernels = compare({TableId::kernels, TableId::graphs}, kDeviceNoise);
    copies = compare({TableId::copies, TableId::memsets}, kDeviceNoise);
    api = compare({TableId::api_calls}, kHostNoise);
    ranges = compare({TableId::ranges}, kHostNoise);
    gpu_time = Total(std::array{kernels.get(), copies.get()});
    kernel_time = Total(std::array{kernels.get()});
    gpu_time.name = "GPU time";
    kernel_time.name = "Kernel time";
  }

  void AddSections(const std::string& key_prefix, const std::string& title_suffix,
                   Report& report) const {
    const auto add = [&](const char* key, const char* title, const SharedChanges& changes) {
      report.sections.push_back(NamesSection(key_prefix + key, title + title_suffix, changes));
    };
    add("kernels", "Kernels", kernels);
    add("copies", "Copies and memsets", copies);
    add("api", "API calls", api);
    add("ranges", "Ranges, on the host", ranges);
  }

  SharedChanges kernels, copies, api, ranges;
  Change gpu_time, kernel_time;
};

// A sum that rose reads as a loss, though the work may only have come to run side by side.
void NoteOverlap(const Change& gpu_time, const Change& busy, Report& report) {
  if (gpu_time.Speed() == "slower" && busy.Speed() == "faster") {
    report.notes.emplace_back(
        "more work overlaps, so the GPU is busy for less time, though the times of its work add up "
        "to more.");
  } else if (gpu_time.Speed() == "faster" && busy.Speed() == "slower") {
    report.notes.emplace_back(
        "less work overlaps, so the GPU is busy for longer, though the times of its work add up to "
        "less.");
  }
}

// Adds the sections that compare the runs by step, and keeps what the gate tests of them.
class StepComparison {
 public:
  StepComparison(const Compared& before, const Compared& after, std::optional<double> run_noise)
      : before_(RunOf(before, after)),
        after_(RunOf(after, before)),
        named_(before, after, run_noise),
        times_(CompareStepTimes(*before.steps, *after.steps, run_noise)) {}

  // A filter may have chosen only what lies outside the steps.
  bool has_work() const { return named_.gpu_time.estimate.has_value(); }

  void AddSections(const Change& whole_gpu_time, Report& report) {
    const SteadySteps &first = before_.steps, &second = after_.steps;
    before_.whole_gpu_ns = whole_gpu_time.before.total_ns;
    after_.whole_gpu_ns = whole_gpu_time.after.total_ns;
    report.sections.push_back(
        {"step_totals",
         fmt::format("A steady step, from {} before and {} after", Counted(first.count(), "step"),
                     FormatCount(second.count())),
         TotalsTable(
             {&times_.typical, &times_.mean, &times_.busy, &named_.gpu_time, &named_.kernel_time},
             Priority::kEssential)});
    report.sections.push_back(Record("steps", {{"before", first.count()},
                                               {"after", second.count()},
                                               {"before_range", store::Text(first.range)},
                                               {"after_range", store::Text(second.range)}}));
    Table cautions({{"kind", Unit::kPlain, Priority::kDataOnly}, {"message", Unit::kProse}});
    for (const Caution& caution : FindCautions(before_, after_, *named_.kernels)) {
      cautions.Add({caution.kind, caution.message});
      if (caution.kind == Caution::kUnlikeDetail) gates_times_ = false;
    }
    report.sections.push_back({"cautions", "Caution", std::move(cautions), Section::Shape::kList});
    NoteOverlap(named_.gpu_time, times_.busy, report);
    AddParts(before_, after_, report);
    named_.AddSections("step_", ", in a step", report);
    if (const FilterKinds kinds = before_.selection.kinds() & ~(kByTime | kByProcess)) {
      report.notes.push_back(fmt::format(
          "a step's time and its GPU busy time are not filtered by {}.", Describe(kinds)));
      gates_times_ = false;
    }
  }

  // After AddSections.
  std::vector<Excess> Excesses(double limit) const {
    std::vector<const Change*> times;
    if (gates_times_) times = {&times_.typical, &times_.mean};
    return FindExcesses(times, named_.gpu_time, *named_.kernels, limit);
  }

 private:
  static SteppedRun RunOf(const Compared& run, const Compared& other) {
    const int64_t batches = std::min({kMostBatches, run.steps->count(), other.steps->count()});
    SteppedRun stepped{run.selection, *run.steps, StepWork(run.selection, *run.steps, batches)};
    os::ReturnFreedMemory();
    return stepped;
  }

  void AddParts(const SteppedRun& before, const SteppedRun& after, Report& report) const {
    const auto compare = [&](const char* what, StepWork::Parts StepWork::* parts,
                             bool (StepWork::*has)() const) {
      const bool in_before = (before.work.*has)(), in_after = (after.work.*has)();
      if (in_before && in_after)
        return CompareParts(before.work, after.work, parts, named_.kernels->run_noise.whole);
      if (in_before || in_after) {
        report.notes.push_back(fmt::format("{} has no {}, so the change is not split by them.",
                                           (in_before ? after : before).selection.trace().name(),
                                           what));
      }
      return std::vector<PartChange>();
    };
    const auto operators = compare("operators", &StepWork::operators, &StepWork::has_operators);
    const auto modules = compare("modules", &StepWork::modules, &StepWork::has_modules);
    report.sections.push_back(OperatorsSection(operators));
    report.sections.push_back(ModulesSection(modules));
    if (operators.size() + modules.size() > 0 &&
        (before.work.is_inferred || after.work.is_inferred)) {
      report.notes.emplace_back(
          "all times are measured, but some launches have their operators and modules from like "
          "launches in a sample of the steps.");
    }
  }

  SteppedRun before_, after_;
  NamedChanges named_;
  StepTimes times_;
  bool gates_times_ = true;
};

// A trace that lacks part of its run would pass for a faster one.
std::string WhyUnfit(const Selection& selection, const Change::Side& gpu_time, bool by_step) {
  const std::string& name = selection.trace().name();
  if (HasDiagnostic(selection.trace(), "cut_short")) return name + " was cut short";
  if (gpu_time.total_ns == 0) return name + " has no timed GPU work";
  if (!by_step && model::CaptureWindows(selection.trace()).count() > 1)
    return name + " holds only windows of its run, and no steps were compared";
  for (const auto& run : store::ReadAll<store::RunRow>(selection.trace())) {
    if (run.signal != kNull) return fmt::format("the command in {} was killed", name);
  }
  return {};
}

void AddGate(const std::string& unfit, const std::vector<Excess>& excesses, double limit,
             bool by_step, Diff& diff) {
  const bool rose = std::ranges::any_of(excesses, &Excess::is_sure);
  diff.failed = rose || !unfit.empty();
  diff.verdict = !unfit.empty() ? fmt::format("FAILED: the runs cannot be judged, as {}.", unfit)
                 : rose         ? fmt::format("FAILED: slower by more than {:g}%.", 100 * limit)
                 : excesses.empty()
                     ? fmt::format("Passed: nothing is slower by more than {:g}%.", 100 * limit)
                     : fmt::format(
                           "Passed: what is slower by more than {:g}% may be noise. "
                           "Trace longer runs, or give --noise.",
                           100 * limit);
  Report& report = diff.report;
  report.sections.push_back(Record("gate", {{"failed", diff.failed},
                                            {"limit", limit},
                                            {"message", diff.verdict},
                                            {"by_step", by_step}}));
  Table line({{"message", Unit::kProse}});
  line.Add({diff.verdict});
  report.sections.push_back({.table = std::move(line), .shape = Section::Shape::kList});
  report.sections.push_back(ExcessesSection(excesses));
}

void AddNotes(const Selection& selection, int64_t untimed, Report& report) {
  const std::string& name = selection.trace().name();
  if (untimed > 0) {
    report.notes.push_back(
        fmt::format("{}: left out {}.", name, Counted(untimed, "untimed GPU event")));
  }
  if (const ObservedTime observed(selection); !observed.complete()) {
    const int64_t run_ns = Extent(selection.trace()).ClippedTo(selection.window()).length_ns();
    if (const int64_t missed_ns = MeanUnobservedNs(ActivityByDevice(selection, observed))) {
      report.notes.push_back(fmt::format("{}: totals cover only the observed {} of its {}.", name,
                                         FormatDuration(run_ns - missed_ns),
                                         FormatDuration(run_ns)));
    }
  }
  for (const std::string& warning : DiagnosticsOf(selection).Warnings()) {
    report.notes.push_back(fmt::format("{}: {}", name, warning));
  }
}

}  // namespace

Diff Compare(const Selection& before, const Selection& after, const DiffOptions& options) {
  Diff diff;
  Report& report = diff.report;
  // The stages that need most memory come first, while little else is held.
  const auto [before_steps, after_steps] =
      options.whole_run ? SteadySteps::Both() : SteadySteps::FindAlike(before, after);
  // A span chooses the steps, and those their events: the host may launch a step long before.
  const Selection all_before = before.Without(kByTime), all_after = after.Without(kByTime);
  std::optional<StepComparison> by_step;
  if (before_steps && after_steps) {
    by_step.emplace(Compared{all_before, &*before_steps}, Compared{all_after, &*after_steps},
                    options.run_noise);
    os::ReturnFreedMemory();
    if (const int64_t passes = before_steps->passes * after_steps->passes; passes > 1) {
      report.notes.push_back(fmt::format(
          "the runs launch the same kernels, so {} passes of the loop {} count as one step.",
          passes, before_steps->passes > 1 ? "before" : "after"));
    }
    if (!by_step->has_work()) {
      by_step.reset();
      report.notes.emplace_back(
          "the steady steps hold none of the chosen GPU work, so whole runs are compared.");
    }
  } else if (before_steps || after_steps) {
    report.notes.push_back(fmt::format("{} has no steady steps{}, so whole runs are compared.",
                                       (before_steps ? after : before).trace().name(),
                                       (before.kinds() & kByTime) != 0 ? " in the span" : ""));
  }
  auto measuring = Async([&] { return CompareElapsed(before, after, options.run_noise); });
  const NamedChanges whole({before}, {after}, options.run_noise);
  if (by_step) by_step->AddSections(whole.gpu_time, report);

  // Scripts read the whole runs' figures under the same keys, with or without steps.
  const size_t first_of_whole = report.sections.size();
  const ElapsedTimes elapsed = measuring.get();
  report.sections.push_back(
      {"elapsed", "",
       TotalsTable({&elapsed.duration, &elapsed.gpu_phase, &elapsed.busy}, Priority::kEssential)});
  if (!by_step) NoteOverlap(whole.gpu_time, elapsed.busy, report);
  report.sections.push_back(
      {"totals", "", TotalsTable({&whole.gpu_time, &whole.kernel_time}, Priority::kDataOnly)});
  whole.AddSections("", "", report);
  if (by_step) {
    for (Section& section : std::span(report.sections).subspan(first_of_whole))
      section.shape = Section::Shape::kData;
  }
  if (const FilterKinds of_work = before.kinds() & (kByDevice | kByStream | kByKernel)) {
    report.notes.push_back(
        fmt::format("API calls and ranges are not filtered by {}.", Describe(of_work)));
  }
  const Changes &kernels = *whole.kernels, &copies = *whole.copies;
  report.sections.push_back(
      Record("noise", {{"kernels", kernels.run_noise.whole}, {"copies", copies.run_noise.whole}}));
  if (options.fail_above) {
    const double limit = *options.fail_above;
    std::string unfit = WhyUnfit(before, whole.gpu_time.before, by_step.has_value());
    if (unfit.empty()) unfit = WhyUnfit(after, whole.gpu_time.after, by_step.has_value());
    AddGate(unfit,
            by_step ? by_step->Excesses(limit) : FindExcesses({}, whole.gpu_time, kernels, limit),
            limit, by_step.has_value(), diff);
  }
  AddNotes(before, kernels.untimed_before + copies.untimed_before, report);
  AddNotes(after, kernels.untimed_after + copies.untimed_after, report);
  return diff;
}

}  // namespace wg::analysis
