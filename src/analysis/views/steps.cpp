#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <tuple>

#include "analysis/explain/tables.h"
#include "analysis/explain/words.h"
#include "analysis/table/units.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

std::string Difference(const Model& model, const Steps::Loop& loop, size_t index) {
  constexpr size_t kMostParts = 2;
  const Step &step = loop.steps[index], &typical = loop.steps[loop.typical];
  Steps::IdleTimes idle;
  std::map<Cause, int64_t> causes;
  std::map<uint32_t, int64_t> work;
  for (const auto& [which, sign] : {std::pair(index, 1), std::pair(loop.typical, -1)}) {
    if (const auto found = loop.idle.find(which); found != loop.idle.end()) {
      for (const auto& [key, time_ns] : found->second) {
        idle[key] += sign * time_ns;
        causes[key.first] += sign * time_ns;
      }
    }
    for (uint32_t i = loop.steps[which].first_task; i < loop.steps[which].end_task; ++i) {
      AddTo(work[loop.process->tasks[i].name], sign * loop.process->tasks[i].duration_ns());
    }
  }

  const int64_t excess_ns = step.duration_ns() - typical.duration_ns();
  std::vector<std::pair<int64_t, std::string>> parts;
  for (const auto& [cause, more_ns] : causes) {
    if (more_ns < excess_ns / 8) continue;
    std::string where;
    for (const auto& [key, there_ns] : idle) {
      if (key.first == cause && there_ns > more_ns / 2) where = model.places[key.second].Phrase();
    }
    parts.emplace_back(more_ns, fmt::format("{} more idle time from {}{}", FormatDuration(more_ns),
                                            explain::InWords(cause), where));
  }
  for (const auto& [name, more_ns] : work) {
    if (more_ns < excess_ns / 8) continue;
    parts.emplace_back(more_ns, fmt::format("{} more in {}", FormatDuration(more_ns),
                                            explain::BriefName(model.Text(name))));
  }
  std::ranges::sort(parts, std::greater());
  parts.resize(std::min(parts.size(), kMostParts));
  if (parts.empty()) {
    const int64_t busy_ns = loop.busy_ns[index] - loop.busy_ns[loop.typical];
    const bool busier = busy_ns > excess_ns / 2;
    parts.emplace_back(
        0, fmt::format("{} more {}", FormatDuration(busier ? busy_ns : excess_ns - busy_ns),
                       busier ? "GPU work, over many kernels" : "idle time"));
  }
  const int64_t launches =
      int64_t{step.end_task - step.first_task} - int64_t{typical.end_task - typical.first_task};
  if (launches != 0) {
    parts.emplace_back(0, fmt::format("{} {}", Counted(std::abs(launches), "launch", "launches"),
                                      launches > 0 ? "more" : "fewer"));
  }
  std::string text;
  for (const auto& part : parts) text.append(text.empty() ? "" : "; ").append(part.second);
  return text;
}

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
          {"difference", Unit::kProse, Priority::kUnlessZero}};
}

bool VisitStep(const Model& model, const Steps::Loop& loop, size_t index, const RowVisitor& visit) {
  const Step& step = loop.steps[index];
  const std::string difference = loop.IsSlow(index) ? Difference(model, loop, index) : "";
  const Value row[] = {index + 1,
                       loop.process->number,
                       step.start_ns,
                       step.end_ns,
                       step.duration_ns(),
                       loop.busy_ns[index],
                       std::max<int64_t>(step.duration_ns() - loop.busy_ns[index], 0),
                       step.end_task - step.first_task,
                       loop.IsSlow(index),
                       store::Text(difference)};
  return visit(row);
}

}  // namespace

Table SlowStepsTable(const Model& model, const Steps& steps, size_t most) {
  std::vector<std::tuple<int64_t, size_t, size_t>> slow;
  for (size_t index = 0; index < steps.loops().size(); ++index) {
    const Steps::Loop& loop = steps.loops()[index];
    for (size_t i = 0; i < loop.steps.size(); ++i) {
      if (loop.IsSlow(i))
        slow.emplace_back(loop.typical_ns() - loop.steps[i].duration_ns(), index, i);
    }
  }
  std::ranges::sort(slow);
  slow.resize(std::min(slow.size(), most));
  // The steps view has the rest.
  std::vector<Column> columns = StepColumns();
  for (Column& column : columns) {
    const bool hidden =
        column.name == "process" ? steps.loops().size() < 2 : column.priority == Priority::kNormal;
    if (hidden) column.priority = Priority::kDataOnly;
  }
  Table table(std::move(columns));
  table.origin_ns = model.selection.origin_ns();
  for (const auto& [excess_ns, loop, step] : slow) {
    VisitStep(model, steps.loops()[loop], step, [&](Row row) {
      table.Add(row);
      return true;
    });
  }
  return table;
}

Table StepsView(const Selection& selection) {
  const auto model = std::make_shared<Model>(selection);
  const auto steps = std::make_shared<Steps>(*model);
  SweepIdle(*model, {}, {steps.get()});
  Table table(StepColumns(), [model, steps](const RowVisitor& visit) {
    for (const Steps::Loop& loop : steps->loops()) {
      for (size_t i = 0; i < loop.steps.size(); ++i) {
        if (!VisitStep(*model, loop, i, visit)) return;
      }
    }
  });
  if (steps->Main() == nullptr) {
    table.notes.emplace_back(
        "no steps were found: no range repeats around most launches, and the kernels come in no "
        "repeating order.\n  Put a range named `step` around the loop's body.");
  }
  return table;
}

}  // namespace wg::analysis
