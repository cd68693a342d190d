#include "analysis/explain/steps.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "analysis/explain/words.h"
#include "analysis/table/units.h"
#include "model/job/typical.h"

namespace wg::analysis::explain {
namespace {

// A slow step exceeds the median by a fifth, by six times the median deviation, and by this.
constexpr int64_t kLeastExcessNs = 200'000;

void Grade(Steps::Loop& loop) {
  const std::vector<Step>& steps = loop.steps;
  std::vector<uint32_t> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  const auto middle = order.begin() + (std::ssize(order) - 1) / 2;
  std::ranges::nth_element(order, middle, {}, [&](uint32_t i) { return steps[i].duration_ns(); });
  loop.typical = *middle;
  Typical deviations;
  for (const Step& step : steps) deviations.Add(std::abs(step.duration_ns() - loop.typical_ns()));
  const WideSum excess_ns =
      std::max<WideSum>({loop.typical_ns() / 5, WideSum{6} * deviations.Median(0), kLeastExcessNs});
  loop.slow_above_ns = Clamped(loop.typical_ns() + excess_ns);
  while (loop.IsSlow(loop.warm_up)) ++loop.warm_up;
  loop.busy_ns.resize(steps.size());
}

int64_t BusiestDevice(const Process& process) {
  std::map<int64_t, size_t> tasks;
  for (const Stream& stream : process.streams) tasks[stream.device] += stream.tasks.size();
  return std::ranges::max_element(tasks, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

Steps::Steps(const Model& model) : model_(model) {
  for (const Process& process : model.processes) {
    Loop loop{FindSteps(model, process), &process, BusiestDevice(process)};
    if (loop.steps.empty()) continue;
    Grade(loop);
    by_device_[loop.device].push_back(loops_.size());
    loops_.push_back(std::move(loop));
  }
}

bool Steps::OnIdle(int64_t device, const Idle& idle) {
  if (device != device_ || on_device_ == nullptr) on_device_ = &by_device_[device_ = device];
  for (const size_t index : *on_device_) {
    Loop& loop = loops_[index];
    const std::vector<Step>& steps = loop.steps;
    while (loop.cursor < steps.size() && steps[loop.cursor].end_ns <= idle.start_ns) ++loop.cursor;
    for (size_t i = loop.cursor; i < steps.size() && steps[i].start_ns < idle.end_ns; ++i) {
      const int64_t idle_ns = Overlap(steps[i], {idle.start_ns, idle.end_ns});
      loop.busy_ns[i] -= idle_ns;
      if (idle.cause == Cause::kUnobserved) continue;
      if (i == loop.typical || loop.IsSlow(i)) loop.idle[i][{idle.cause, idle.place}] += idle_ns;
    }
  }
  return true;
}

void Steps::OnDevice(int64_t device, TimeSpan span) {
  for (const size_t index : by_device_[device]) {
    Loop& loop = loops_[index];
    for (size_t i = 0; i < loop.steps.size(); ++i) loop.busy_ns[i] += Overlap(loop.steps[i], span);
  }
}

const Steps::Loop* Steps::Main() const {
  const auto most = std::ranges::max_element(
      loops_, {}, [](const Loop& loop) { return loop.process->tasks.size(); });
  return most == loops_.end() ? nullptr : &*most;
}

std::string Steps::Difference(const Loop& loop, size_t index) const {
  constexpr size_t kMostParts = 2;
  const Step &step = loop.steps[index], &typical = loop.steps[loop.typical];
  IdleTimes idle;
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
      if (key.first == cause && there_ns > more_ns / 2) where = model_.places[key.second].Phrase();
    }
    parts.emplace_back(more_ns, fmt::format("{} more idle time from {}{}", FormatDuration(more_ns),
                                            InWords(cause), where));
  }
  for (const auto& [name, more_ns] : work) {
    if (more_ns < excess_ns / 8) continue;
    parts.emplace_back(more_ns, fmt::format("{} more in {}", FormatDuration(more_ns),
                                            BriefName(model_.Text(name))));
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

std::vector<Column> Steps::Columns() {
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

bool Steps::VisitRow(const Loop& loop, size_t index, const RowVisitor& visit) const {
  const Step& step = loop.steps[index];
  const std::string difference = loop.IsSlow(index) ? Difference(loop, index) : "";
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

void Steps::ForEachRow(const RowVisitor& visit) const {
  for (const Loop& loop : loops_) {
    for (size_t i = 0; i < loop.steps.size(); ++i) {
      if (!VisitRow(loop, i, visit)) return;
    }
  }
}

Table Steps::Slowest(size_t most) const {
  std::vector<std::tuple<int64_t, size_t, size_t>> slow;
  for (size_t index = 0; index < loops_.size(); ++index) {
    const Loop& loop = loops_[index];
    for (size_t i = 0; i < loop.steps.size(); ++i) {
      if (loop.IsSlow(i))
        slow.emplace_back(loop.typical_ns() - loop.steps[i].duration_ns(), index, i);
    }
  }
  std::ranges::sort(slow);
  slow.resize(std::min(slow.size(), most));
  // The steps view has the rest.
  std::vector<Column> columns = Columns();
  for (Column& column : columns) {
    const bool hidden =
        column.name == "process" ? loops_.size() < 2 : column.priority == Priority::kNormal;
    if (hidden) column.priority = Priority::kDataOnly;
  }
  Table table(std::move(columns));
  table.origin_ns = model_.selection.origin_ns();
  for (const auto& [excess_ns, loop, step] : slow) {
    VisitRow(loops_[loop], step, [&](Row row) {
      table.Add(row);
      return true;
    });
  }
  return table;
}

}  // namespace wg::analysis::explain
