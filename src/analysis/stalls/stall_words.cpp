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

// Nullptr if the stretch is too large to be one model.
const model::Process* ProcessOf(const Job& job, const Steps::Loop& loop) {
  if (job.whole() == nullptr) return nullptr;
  const std::vector<model::Process>& processes = job.whole()->processes;
  const auto found = std::ranges::find(processes, loop.process, &model::Process::number);
  return found != processes.end() ? &*found : nullptr;
}

// Where the thread that launched last has been since: " at train.py:41", or nothing.
std::string Whereabouts(const Job& job, const Steps::Loop& loop, model::TimeSpan span) {
  const model::Process* process = ProcessOf(job, loop);
  if (process == nullptr || process->called().empty()) return "";
  const model::Places& places = job.info().places;
  const uint32_t last = process->calls[process->called().back().call].thread;
  model::PlaceId place = places.During(process->host, process->CallerId(last), span);
  // In a backward pass it is PyTorch's own thread that launches.
  for (const model::Thread& other : process->threads) {
    if (places[place].kind != model::Place::Kind::kCode && other.uses_gpu)
      place = places.During(process->host, other.id, span, place);
  }
  return places[place].Phrase();
}

// The line of the host that most of a step's lost time is blamed on, if any.
model::PlaceId BlamedLine(const Job& job, const Steps::Loop& loop, size_t index, int64_t lost_ns) {
  Steps::Profile usual = loop.ProfileOf(loop.KindOf(loop.steps[index]).typical);
  for (const auto& [key, idle_ns] : loop.ProfileOf(index).idle_ns) {
    const auto& [cause, place] = key;
    if (cause == model::Cause::kHost && 2 * (idle_ns - usual.idle_ns[key]) > lost_ns &&
        job.info().places[place].kind == model::Place::Kind::kCode) {
      return place;
    }
  }
  return model::kNowhere;
}

// The `steps` view's difference, checked against the CPU samples of the step itself. With too few,
// the model takes the usual line of such a gap, or that of the next call. And on a shared GPU, the
// idle time may be another process's.
std::string WhySlow(const Job& job, const Steps::Loop& loop, size_t index) {
  const model::Step step = loop.steps[index];
  const int64_t lost_ns = step.duration_ns() - loop.KindOf(step).typical_ns;
  std::string why = fmt::format("It had {}.", explain::Difference(job, loop, {&index, 1}));
  const model::PlaceId blamed = BlamedLine(job, loop, index, lost_ns);
  const model::Process* process = ProcessOf(job, loop);
  if (blamed == model::kNowhere || process == nullptr) return why;

  model::HostActivity::Votes votes;
  for (uint32_t thread = 0; thread < process->threads.size(); ++thread) {
    if (process->threads[thread].uses_gpu)
      process->host.Vote(process->CallerId(thread), {step.start_ns, step.end_ns}, votes);
  }
  const int64_t two_samples_ns = 3 * process->host.sample_interval_ns / 2;
  if (votes[blamed] > two_samples_ns) return why;
  const auto& [place, there_ns] =
      *std::ranges::max_element(votes, {}, &model::HostActivity::Votes::value_type::second);
  if (there_ns > std::max(two_samples_ns, lost_ns / 2)) {
    return fmt::format("Its host spent about {} of that{}.",
                       FormatDuration(std::min(there_ns, step.duration_ns())),
                       job.info().places[place].Phrase());
  }
  return why + " Too few CPU samples fell there to be sure of the line.";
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
      .why = WhySlow(job, *loop, index),
      .step = static_cast<int64_t>(index) + 1};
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
    by_place[Whereabouts(job, *loop, stall)].push_back(loop->process);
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
