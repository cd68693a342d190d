#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>
#include <tuple>

#include "analysis/explain/tables.h"
#include "analysis/explain/words.h"
#include "analysis/table/units.h"
#include "analysis/views/views.h"

namespace wg::analysis {
namespace {

std::string Difference(const Job& job, const Steps::Loop& loop, size_t index) {
  constexpr size_t kMostParts = 2;
  const Step step = loop.steps[index], typical = loop.steps[loop.typical];
  Steps::Profile more = loop.ProfileOf(index);
  const Steps::Profile usual = loop.ProfileOf(loop.typical);
  for (const auto& [key, time_ns] : usual.idle_ns) more.idle_ns[key] -= time_ns;
  for (const auto& [name, time_ns] : usual.work_ns) more.work_ns[name] -= time_ns;
  std::map<Cause, int64_t> causes;
  for (const auto& [key, time_ns] : more.idle_ns) causes[key.first] += time_ns;

  const int64_t excess_ns = step.duration_ns() - typical.duration_ns();
  std::vector<std::pair<int64_t, std::string>> parts;
  for (const auto& [cause, more_ns] : causes) {
    if (more_ns < excess_ns / 8) continue;
    std::string where;
    for (const auto& [key, there_ns] : more.idle_ns) {
      if (key.first == cause && there_ns > more_ns / 2)
        where = job.info().places[key.second].Phrase();
    }
    parts.emplace_back(more_ns, fmt::format("{} more idle time from {}{}", FormatDuration(more_ns),
                                            explain::InWords(cause), where));
  }
  for (const auto& [name, more_ns] : more.work_ns) {
    if (more_ns < excess_ns / 8) continue;
    parts.emplace_back(more_ns, fmt::format("{} more in {}", FormatDuration(more_ns),
                                            explain::BriefName(job.Text(name))));
  }
  std::ranges::sort(parts, std::greater());
  parts.resize(std::min(parts.size(), kMostParts));
  if (parts.empty()) {
    const int64_t busy_ns = loop.BusyNs(index) - loop.BusyNs(loop.typical);
    const bool busier = busy_ns > excess_ns / 2;
    parts.emplace_back(
        0, fmt::format("{} more {}", FormatDuration(busier ? busy_ns : excess_ns - busy_ns),
                       busier ? "GPU work, over many kernels" : "idle time"));
  }
  const int64_t launches = step.launches - typical.launches;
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

bool VisitStep(const Job& job, const Steps::Loop& loop, size_t index, const RowVisitor& visit) {
  const Step step = loop.steps[index];
  const int64_t busy_ns = loop.BusyNs(index);
  const std::string difference = loop.IsSlow(step) ? Difference(job, loop, index) : "";
  const Value row[] = {index + 1,
                       loop.process,
                       step.start_ns,
                       step.end_ns,
                       step.duration_ns(),
                       busy_ns,
                       std::max<int64_t>(step.duration_ns() - busy_ns, 0),
                       step.launches,
                       loop.IsSlow(step),
                       store::Text(difference)};
  return visit(row);
}

}  // namespace

Table SlowStepsTable(const Job& job, const Steps& steps, size_t most) {
  std::set<std::tuple<int64_t, size_t, size_t>> slow;
  for (size_t index = 0; index < steps.loops().size(); ++index) {
    const Steps::Loop& loop = steps.loops()[index];
    for (size_t i = 0; i < loop.steps.size(); ++i) {
      const Step step = loop.steps[i];
      if (loop.IsSlow(step)) slow.emplace(loop.typical_ns - step.duration_ns(), index, i);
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
  const auto job = std::make_shared<Job>(selection, limits);
  const auto steps = std::make_shared<Steps>(*job);
  if (steps->Main() != nullptr) SweepIdle(*job, {}, {steps.get()});
  Table table(StepColumns(), [job, steps](const RowVisitor& visit) {
    for (const Steps::Loop& loop : steps->loops()) {
      for (size_t i = 0; i < loop.steps.size(); ++i) {
        if (!VisitStep(*job, loop, i, visit)) return;
      }
    }
  });
  int64_t partly_unobserved = 0;
  for (const Steps::Loop& loop : steps->loops()) partly_unobserved += loop.partly_unobserved;
  if (partly_unobserved > 0) {
    table.notes.push_back(fmt::format("durations leave out the unobserved time in {}.",
                                      Counted(partly_unobserved, "step")));
  }
  if (steps->Main() == nullptr) {
    table.notes.emplace_back(
        "no steps were found: no range repeats around most launches, and the kernels come in no "
        "repeating order.\n  Put a range named `step` around the loop's body.");
  }
  return table;
}

Table StepsView(const Selection& selection) { return StepsTable(selection, {}); }

}  // namespace wg::analysis
