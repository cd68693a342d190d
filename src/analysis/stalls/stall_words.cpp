#include "analysis/stalls/stall_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/explain/step_words.h"
#include "analysis/ranks/names.h"
#include "analysis/table/units.h"
#include "base/abridged.h"
#include "store/scan.h"

namespace wg::analysis {
namespace {

using model::Job;
using model::Steps;

// " of rank 3", or nothing for a job of one process.
std::string OfProcesses(const store::Trace& trace, const std::vector<int64_t>& processes) {
  const RankNames names(trace);
  const bool is_alone = trace.RowCount(store::TableId::processes) < 2;
  return is_alone && names.RankOf(processes[0]) == store::kNull ? "" : " of " + names.Of(processes);
}

std::string IntoTheRun(const Job& job, int64_t time_ns) {
  return FormatDuration(time_ns - job.info().selection.origin_ns()) + " into the run";
}

// The name of a step's range, if that has a number which the user knows the step by.
std::string NumberedName(const Job& job, const Steps::Loop& loop, const model::Step& step) {
  constexpr size_t kMostBytes = 60;
  using store::RangeRow;
  std::string name;
  if (loop.range.empty()) return name;
  store::Scan<RangeRow>(
      job.info().selection.trace(),
      store::Columns(&RangeRow::name, &RangeRow::start_ns, &RangeRow::end_ns, &RangeRow::process),
      [&](const RangeRow& range) {
        if (range.process == loop.process && range.start_ns <= step.launch_ns &&
            range.end_ns > step.launch_ns && range.name.view != loop.range &&
            model::WithoutNumber(range.name.view) == loop.range) {
          name = Abridged(range.name.view, kMostBytes);
        }
      });
  return name;
}

// Where the thread that launched last has been since: " at train.py:41", or nothing.
std::string Whereabouts(const Job& job, int64_t process, model::TimeSpan span) {
  if (job.whole() == nullptr) return "";
  for (const model::Process& each : job.whole()->processes) {
    if (each.number != process || each.called().empty()) continue;
    const int64_t thread = each.CallerId(each.calls[each.called().back().call].thread);
    const model::Places& places = job.info().places;
    // In a backward pass it is PyTorch's own thread that launches.
    model::PlaceId place = places.During(each.host, thread, span);
    for (const model::Thread& other : each.threads) {
      if (places[place].kind != model::Place::Kind::kCode && other.uses_gpu)
        place = places.During(each.host, other.id, span, place);
    }
    return places[place].Phrase();
  }
  return "";
}

// Whether the step is blamed on a line of the host that under two CPU samples were taken at. The
// model then falls back on where such a gap is usually spent, or on the next call.
bool IsLineInDoubt(const Job& job, const Steps::Loop& loop, size_t index) {
  const model::Step step = loop.steps[index];
  const int64_t lost_ns = step.duration_ns() - loop.KindOf(step).typical_ns;
  if (job.whole() == nullptr) return false;
  const auto& processes = job.whole()->processes;
  const auto process = std::ranges::find(processes, loop.process, &model::Process::number);
  if (process == processes.end()) return false;
  model::HostActivity::Votes votes;
  for (const auto& [thread, samples] : process->host.samples)
    process->host.Vote(thread, {step.start_ns, step.end_ns}, votes);
  Steps::Profile usual = loop.ProfileOf(loop.KindOf(step).typical);
  for (const auto& [key, idle_ns] : loop.ProfileOf(index).idle_ns) {
    const auto& [cause, place] = key;
    if (cause == model::Cause::kHost && 2 * (idle_ns - usual.idle_ns[key]) > lost_ns &&
        job.info().places[place].kind == model::Place::Kind::kCode &&
        2 * votes[place] <= 3 * process->host.sample_interval_ns) {
      return true;
    }
  }
  return false;
}

}  // namespace

StallWords SlowStepInWords(const Job& job, std::span<const StepOfLoop> slow) {
  const store::Trace& trace = job.info().selection.trace();
  const auto& [loop, index] = slow.front();
  const model::Step step = loop->steps[index];
  const Steps::Loop::Kind& kind = loop->KindOf(step);
  const std::string name = NumberedName(job, *loop, step);
  const double times = static_cast<double>(step.duration_ns()) /
                       static_cast<double>(std::max<int64_t>(kind.typical_ns, 1));
  StallWords words{
      .what = fmt::format("{}{} took {}, {:.{}f} times the usual {}{}, {}.",
                          name.empty() ? "a step" : "`" + name + "`",
                          OfProcesses(trace, {loop->process}), FormatDuration(step.duration_ns()),
                          times, times < 10 ? 1 : 0, FormatDuration(kind.typical_ns),
                          kind.name.empty() ? "" : " of the kind " + kind.name,
                          IntoTheRun(job, step.start_ns)),
      .why = fmt::format("It had {}.", explain::Difference(job, *loop, {&index, 1})),
      .step = static_cast<int64_t>(index) + 1};
  if (IsLineInDoubt(job, *loop, index))
    words.why += " Too few CPU samples fell there to be sure of the line.";
  std::vector<int64_t> others;
  for (const StepOfLoop& other : slow.subspan(1)) others.push_back(other.loop->process);
  if (!others.empty()) {
    words.why +=
        fmt::format(" {} {} slow at the same time.", Capitalised(RankNames(trace).Of(others)),
                    others.size() == 1 ? "was" : "were");
  }
  return words;
}

StallWords OverdueStepInWords(const Job& job, std::span<const Steps::Loop* const> loops,
                              model::TimeSpan stall) {
  constexpr size_t kMostPlaces = 3;
  const store::Trace& trace = job.info().selection.trace();
  std::vector<int64_t> processes;
  std::map<std::string, std::vector<int64_t>> by_place;
  for (const Steps::Loop* loop : loops) {
    processes.push_back(loop->process);
    by_place[Whereabouts(job, loop->process, stall)].push_back(loop->process);
  }
  by_place.erase("");
  StallWords words{
      .what = fmt::format("no step{} has ended for {}, since {}. The usual one takes {}.",
                          OfProcesses(trace, processes), FormatDuration(stall.length_ns()),
                          IntoTheRun(job, stall.start_ns), FormatDuration(loops[0]->typical_ns))};
  // The few that are elsewhere are likelier to be the cause than the many that wait.
  std::vector<std::pair<std::string, std::vector<int64_t>>> places(by_place.begin(),
                                                                   by_place.end());
  std::ranges::stable_sort(places, {}, [](const auto& each) { return each.second.size(); });
  places.resize(std::min(places.size(), kMostPlaces));
  for (const auto& [place, there] : places) {
    words.why += fmt::format("{}The host{} has been{}.", words.why.empty() ? "" : " ",
                             loops.size() > 1 ? OfProcesses(trace, there) : "", place);
  }
  if (words.why.empty()) words.why = "No CPU sample shows where the host is.";
  return words;
}

}  // namespace wg::analysis
