#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>
#include <tuple>

#include "analysis/explain/step_words.h"
#include "analysis/explain/tables.h"
#include "analysis/table/units.h"
#include "analysis/totals/step_efforts.h"
#include "analysis/totals/window_words.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

std::vector<Column> StepColumns() {
  return {{"step", Unit::kPlain, Priority::kEssential},
          {"process", Unit::kPlain, Priority::kDetail},
          {"start_ns", Unit::kTime},
          {"end_ns", Unit::kTime, Priority::kDataOnly},
          {"duration_ns", Unit::kDuration, Priority::kEssential},
          {"busy_ns", Unit::kDuration},
          {"idle_ns", Unit::kDuration},
          {"launches", Unit::kCount},
          {"slow", Unit::kPlain, Priority::kDataOnly},
          {"difference", Unit::kProse, Priority::kUnlessZero},
          {"kind", Unit::kPlain, Priority::kUnlessZero},
          {"detailed", Unit::kPlain, Priority::kDataOnly}};
}

// `more` are the cells of further columns.
bool VisitStep(const Job& job, const Steps::Loop& loop, size_t index, const RowVisitor& visit,
               Row more = {}) {
  const Step step = loop.steps[index];
  const int64_t busy_ns = loop.BusyNs(index);
  const std::string difference =
      loop.IsSlow(step) ? explain::Difference(job, loop, {&index, 1}) : "";
  std::vector<Value> row = {index + 1,
                            loop.process,
                            step.start_ns,
                            step.end_ns,
                            step.duration_ns(),
                            busy_ns,
                            std::max<int64_t>(step.duration_ns() - busy_ns, 0),
                            step.launches,
                            loop.IsSlow(step),
                            store::Text(difference),
                            store::Text(loop.KindOf(step).name),
                            step.detailed};
  row.insert(row.end(), more.begin(), more.end());
  return visit(row);
}

}  // namespace

Table SlowStepsTable(const Job& job, const Steps& steps, TimeSpan window, size_t most) {
  std::set<std::tuple<int64_t, size_t, size_t>> slow;
  for (size_t index = 0; index < steps.loops().size(); ++index) {
    const Steps::Loop& loop = steps.loops()[index];
    for (size_t i = 0; i < loop.steps.size(); ++i) {
      const Step step = loop.steps[i];
      if (loop.IsSlow(step) && window.Touches(step))
        slow.emplace(loop.KindOf(step).typical_ns - step.duration_ns(), index, i);
      if (slow.size() > most) slow.erase(std::prev(slow.end()));
    }
  }
  // The steps view has the rest.
  std::vector<Column> columns = StepColumns();
  for (Column& column : columns) {
    const bool hidden =
        column.name == "process" ? steps.loops().size() < 2 : column.priority == Priority::kNormal;
    if (hidden) column.priority = Priority::kDataOnly;
  }
  Table table(std::move(columns));
  table.origin_ns = job.info().selection.origin_ns();
  for (const auto& [excess_ns, loop, step] : slow) {
    VisitStep(job, steps.loops()[loop], step, [&](Row row) {
      table.Add(row);
      return true;
    });
  }
  return table;
}

Table StepsTable(const Selection& selection, const ModelLimits& limits) {
  // A span chooses among the steps of the whole run.
  const Selection whole_run = selection.Without(kByTime);
  const TimeSpan window = selection.window();
  const auto job = std::make_shared<Job>(whole_run, limits);
  const auto steps = std::make_shared<Steps>(*job);
  if (steps->Main() != nullptr) SweepIdle(*job, {}, {steps.get()});
  const auto efforts = std::make_shared<StepEfforts>(whole_run, *steps);
  std::vector<Column> columns = StepColumns();
  columns.insert(columns.end(), {{"flops", Unit::kFlops, Priority::kUnlessEmpty},
                                 {"mfu", Unit::kShare, Priority::kUnlessEmpty},
                                 {"joules", Unit::kReal, Priority::kUnlessEmpty}});
  Table table(std::move(columns), [job, steps, efforts, window](const RowVisitor& visit) {
    for (const Steps::Loop& loop : steps->loops()) {
      for (size_t i = 0; i < loop.steps.size(); ++i) {
        if (!window.Touches(loop.steps[i])) continue;
        const StepEfforts::Effort effort = efforts->Of(loop, i);
        const Value more[] = {effort.flops, effort.mfu, effort.joules};
        if (!VisitStep(*job, loop, i, visit, more)) return;
      }
    }
  });
  table.notes = efforts->Notes();
  int64_t partly_unobserved = 0;
  for (const Steps::Loop& loop : steps->loops()) partly_unobserved += loop.partly_unobserved;
  if (partly_unobserved > 0) {
    table.notes.push_back(fmt::format("durations leave out the unobserved time in {}.",
                                      Counted(partly_unobserved, "step")));
  }
  if (steps->windows().cut_anywhere())
    table.notes.push_back(CutStepsInWords(steps->windows(), steps->Main() != nullptr));
  if (steps->Main() == nullptr && steps->windows().count() < 2) {
    table.notes.emplace_back(
        "no steps were found: no range repeats around most launches, and the kernels come in no "
        "repeating order.\n  Put a range named `step` around the loop's body.");
  }
  return table;
}

Table StepsView(const Selection& selection) { return StepsTable(selection, {}); }

}  // namespace wg::analysis
