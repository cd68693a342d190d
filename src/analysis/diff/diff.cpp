#include "analysis/diff/diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/diff/gate.h"
#include "analysis/table/units.h"
#include "analysis/totals/activity.h"
#include "analysis/totals/diagnostics.h"
#include "store/scan.h"

namespace wg::analysis {
namespace {

using store::kNullReal;
using store::TableId;

constexpr size_t kTextRows = 10;
constexpr NoiseModel kDeviceNoise{.call = 0.02, .least_run = 0.015, .most_run = 0.04};
constexpr NoiseModel kHostNoise{.call = 0.25, .least_run = 0.05, .most_run = 0.15};

// The relative change and its 95% interval.
struct Interval {
  explicit Interval(const Change& change) {
    if (!change.estimate) return;
    middle = change.estimate->ratio - 1;
    low = change.estimate->Low();
    high = change.estimate->High();
    text = fmt::format("{} to {}", FormatShareChange(low), FormatShareChange(high));
  }

  double middle = kNullReal, low = kNullReal, high = kNullReal;
  std::string text;
};

Section Totals(const Change& gpu_time, const Change& kernel_time) {
  Table table({{"name"},
               {"before_ns", Unit::kDuration, Priority::kEssential},
               {"after_ns", Unit::kDuration, Priority::kEssential},
               {"change_ns", Unit::kDurationChange},
               {"relative", Unit::kShareChange, Priority::kEssential},
               {"interval"},
               {"low", Unit::kShareChange, Priority::kDataOnly},
               {"high", Unit::kShareChange, Priority::kDataOnly}});
  for (const Change* total : {&gpu_time, &kernel_time}) {
    const Interval interval(*total);
    table.Add({total->name, total->before.total_ns, total->after.total_ns, total->change_ns(),
               interval.middle, store::Text(interval.text), interval.low, interval.high});
  }
  return {"totals", "", std::move(table)};
}

using SharedChanges = std::shared_ptr<const Changes>;

Section ByName(const char* key, const char* title, const SharedChanges& changes) {
  std::vector<Column> columns({{"name", Unit::kName},
                               {"change_ns", Unit::kDurationChange, Priority::kEssential},
                               {"verdict", Unit::kPlain, Priority::kEssential},
                               {"calls"},
                               {"per_call", Unit::kShareChange},
                               {"interval", Unit::kPlain, Priority::kUnlessEmpty},
                               {"by_calls_ns", Unit::kDurationChange, Priority::kDetail},
                               {"by_speed_ns", Unit::kDurationChange, Priority::kDetail},
                               {"before_ns", Unit::kDuration, Priority::kDetail},
                               {"after_ns", Unit::kDuration, Priority::kDetail},
                               {"before_calls", Unit::kCount, Priority::kDataOnly},
                               {"after_calls", Unit::kCount, Priority::kDataOnly},
                               {"before_mean_ns", Unit::kDuration, Priority::kDataOnly},
                               {"after_mean_ns", Unit::kDuration, Priority::kDataOnly},
                               {"low", Unit::kShareChange, Priority::kDataOnly},
                               {"high", Unit::kShareChange, Priority::kDataOnly}});
  const auto make_row = [changes](size_t index, const RowVisitor& visit) {
    const Change& change = changes->list[index];
    const Change::Side &before = change.before, &after = change.after;
    const Interval interval(change);
    std::string calls = FormatCount(before.calls);
    if (after.calls != before.calls) calls += " → " + FormatCount(after.calls);
    return Give({change.name, change.change_ns(), change.Verdict(), calls, interval.middle,
                 store::Text(interval.text), change.by_calls_ns(), change.by_speed_ns(),
                 before.total_ns, after.total_ns, before.calls, after.calls, before.mean_ns(),
                 after.mean_ns(), interval.low, interval.high},
                visit);
  };
  Table table = Table::Indexed(std::move(columns), changes->list.size(), make_row);
  return {key, title, std::move(table), Section::Shape::kTable, kTextRows, "--limit N"};
}

// A trace that lacks part of its run would pass for a faster one.
std::string WhyUnfit(const Selection& selection, const Change::Side& gpu_time) {
  const std::string& name = selection.trace().name();
  if (!selection.trace().complete()) return name + " was cut short";
  if (gpu_time.total_ns == 0) return name + " has no timed GPU work";
  for (const auto& run : store::ReadAll<store::RunRow>(selection.trace())) {
    if (run.signal != kNull) return fmt::format("the command in {} was killed", name);
  }
  return {};
}

void AddGate(const std::string& unfit, const std::vector<Excess>& excesses, double limit,
             Diff& diff) {
  Table table({{"name", Unit::kName},
               {"relative", Unit::kShareChange, Priority::kEssential},
               {"interval"},
               {"verdict", Unit::kPlain, Priority::kEssential}});
  for (const Excess& excess : excesses) {
    const Interval interval(*excess.change);
    table.Add({excess.change->name, interval.middle, interval.text,
               excess.is_sure ? "fails" : "may be noise"});
  }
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
  report.sections.push_back(
      Record("gate", {{"failed", diff.failed}, {"limit", limit}, {"message", diff.verdict}}));
  Table line({{"message", Unit::kProse}});
  line.Add({diff.verdict});
  report.sections.push_back({.table = std::move(line), .shape = Section::Shape::kList});
  report.sections.push_back({"above_limit", "Above the limit", std::move(table)});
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
  const auto compare = [&](const std::vector<TableId>& tables, NoiseModel model) {
    if (options.run_noise) model.least_run = model.most_run = *options.run_noise;
    return std::make_shared<const Changes>(CompareTables(before, after, tables, model));
  };
  const SharedChanges kernels = compare({TableId::kernels, TableId::graphs}, kDeviceNoise);
  const SharedChanges copies = compare({TableId::copies, TableId::memsets}, kDeviceNoise);
  Change gpu_time = Total(std::array{kernels.get(), copies.get()});
  Change kernel_time = Total(std::array{kernels.get()});
  gpu_time.name = "GPU time";
  kernel_time.name = "Kernel time";

  Diff diff;
  Report& report = diff.report;
  report.sections.push_back(Totals(gpu_time, kernel_time));
  report.sections.push_back(ByName("kernels", "Kernels", kernels));
  report.sections.push_back(ByName("copies", "Copies and memsets", copies));
  if (const FilterKinds of_work = before.kinds() & (kByDevice | kByStream | kByKernel)) {
    report.notes.push_back(
        fmt::format("API calls and ranges are not filtered by {}.", Describe(of_work)));
  }
  report.sections.push_back(ByName("api", "API calls", compare({TableId::api_calls}, kHostNoise)));
  report.sections.push_back(
      ByName("ranges", "Ranges, on the host", compare({TableId::ranges}, kHostNoise)));
  report.sections.push_back(Record(
      "noise", {{"kernels", kernels->run_noise.whole}, {"copies", copies->run_noise.whole}}));
  if (options.fail_above) {
    std::string unfit = WhyUnfit(before, gpu_time.before);
    if (unfit.empty()) unfit = WhyUnfit(after, gpu_time.after);
    AddGate(unfit, FindExcesses(gpu_time, *kernels, *options.fail_above), *options.fail_above,
            diff);
  }
  AddNotes(before, kernels->untimed_before + copies->untimed_before, report);
  AddNotes(after, kernels->untimed_after + copies->untimed_after, report);
  return diff;
}

}  // namespace wg::analysis
