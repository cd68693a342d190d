#include "analysis/stalls/slow_step_finder.h"

#include <algorithm>
#include <set>

#include "collectives/operation.h"
#include "store/scan.h"

namespace wg::analysis {
namespace {

using model::Cause;
using model::Job;
using model::kNever;
using model::Step;
using model::Steps;
using model::TimeSpan;
using store::kNull;

// A step is judged after this many usual ones of its kind, and once the loop is this old.
constexpr int64_t kFewestUsualSteps = 5;
constexpr int64_t kWarmUpNs = 500'000'000;
// With no ranges, a step of other kernels may be the end of set-up, or what lies between the layers
// of a longer step. Only a loop that has run this long is sure to be the main one.
constexpr int64_t kSureOfLoopNs = 20'000'000'000;
// A dump should show how the loop went on, unless that takes longer than this.
constexpr size_t kStepsAfter = 3;
constexpr int64_t kLongestWaitForStepsNs = 500'000'000;

TimeSpan SpanOfStep(const Step& step) { return {step.start_ns, step.end_ns}; }

int64_t LostIn(const Steps::Loop& loop, size_t index) {
  const Step step = loop.steps[index];
  return step.duration_ns() - loop.KindOf(step).typical_ns;
}

bool AreOneStall(TimeSpan one, TimeSpan other) {
  return 2 * model::Overlap(one, other) > std::min(one.length_ns(), other.length_ns());
}

bool AboutAsMany(int64_t launches, int64_t usual) {
  return 3 * std::abs(launches - usual) <= usual;
}

// How much more of something a step had than the usual one. `measure` takes a profile.
int64_t MoreThanUsual(const Steps::Loop& loop, size_t index, const auto& measure) {
  return measure(loop.ProfileOf(index)) -
         measure(loop.ProfileOf(loop.KindOf(loop.steps[index]).typical));
}

int64_t IdleFrom(Cause cause, const Steps::Profile& profile) {
  int64_t total_ns = 0;
  for (const auto& [key, idle_ns] : profile.idle_ns) total_ns += key.first == cause ? idle_ns : 0;
  return total_ns;
}

// What a step lost other than by waiting for another rank.
int64_t LostOnItsOwn(const Job& job, const Steps::Loop& loop, size_t index) {
  return LostIn(loop, index) - MoreThanUsual(loop, index, [&](const Steps::Profile& profile) {
           int64_t waiting_ns = IdleFrom(Cause::kDependency, profile);
           for (const auto& [name, work_ns] : profile.work_ns)
             waiting_ns += collectives::IsCommunication(job.Text(name)) ? work_ns : 0;
           return waiting_ns;
         });
}

// The steps of all processes that were slow during `span`, the one to blame first.
std::vector<StepOfLoop> SlowDuring(const Job& job, const Steps& steps, const StepOfLoop& found) {
  const TimeSpan span = SpanOfStep(found.loop->steps[found.index]);
  std::vector<StepOfLoop> slow{found};
  for (const Steps::Loop& loop : steps.loops()) {
    if (&loop == found.loop) continue;
    size_t i = loop.steps.PartitionPoint([&](const Step& s) { return s.end_ns <= span.start_ns; });
    for (; i < loop.steps.size() && loop.steps[i].start_ns < span.end_ns; ++i) {
      if (!loop.IsSlow(loop.steps[i]) || !AreOneStall(span, SpanOfStep(loop.steps[i])) ||
          2 * LostIn(loop, i) < LostIn(*found.loop, found.index)) {
        continue;
      }
      slow.push_back({&loop, i});
      break;
    }
  }
  std::iter_swap(slow.begin(), std::ranges::max_element(slow, {}, [&](const StepOfLoop& each) {
                   return LostOnItsOwn(job, *each.loop, each.index);
                 }));
  return slow;
}

// With no ranges, the steps may be the layers of a longer one, whose other work then comes round
// like a stall.
bool RecursRegularly(const Steps::Loop& loop, size_t index) {
  constexpr size_t kMostLayers = 256;
  const auto is_alike = [&](size_t other) { return 2 * LostIn(loop, other) > LostIn(loop, index); };
  for (size_t distance = 1; distance <= std::min(kMostLayers, index / 2); ++distance) {
    if (is_alike(index - distance)) return distance > 1 && is_alike(index - 2 * distance);
  }
  return false;
}

// One past the last step whose work has arrived. The host's ranges may be far ahead of that.
size_t EndOfArrived(const Steps::Loop& loop) {
  size_t end = loop.steps.size();
  while (end > 0 && (loop.steps[end - 1].launches == 0 || loop.steps[end - 1].unobserved_ns > 0))
    --end;
  return end;
}

// When the step began that the loop is in at the end of the stretch. Null if it is in none.
int64_t StartOfRunningStep(const Job& job, const Steps::Loop& loop, int64_t now_ns) {
  const size_t arrived = EndOfArrived(loop);
  if (arrived == 0) return kNull;
  const Step last = loop.steps[arrived - 1];
  // A range reaches the file only when it ends, or has been open for a second.
  constexpr int64_t kOpenRangeIsWrittenNs = 1'300'000'000;
  if (loop.range.empty() || now_ns - last.end_ns < kOpenRangeIsWrittenNs) {
    // With more work than that, the program has gone on to something else.
    const bool has_paused = loop.tasks - last.end_task() <= 2 * loop.steps[loop.typical].launches;
    return has_paused ? last.end_ns : kNull;
  }
  int64_t start_ns = kNull;
  store::Scan<store::RangeRow>(
      job.info().selection.trace(), store::kAllColumns, [&](const store::RangeRow& range) {
        if ((range.end_ns == kNull || range.end_ns > now_ns) && range.process == loop.process &&
            model::WithoutNumber(range.name.view) == loop.range) {
          start_ns = std::max({start_ns, range.start_ns, last.end_ns});
        }
      });
  return start_ns;
}

// By process. While launches go on, it is only their results that are late.
std::map<int64_t, int64_t> LastLaunches(const store::Trace& trace) {
  using store::CallRow;
  std::map<int64_t, int64_t> last_ns;
  store::Scan<CallRow>(trace, store::Columns(&CallRow::start_ns, &CallRow::process, &CallRow::role),
                       [&](const CallRow& call) {
                         if (call.role != "launch") return;
                         int64_t& own_ns = last_ns.try_emplace(call.process, kNull).first->second;
                         own_ns = std::max(own_ns, call.start_ns);
                       });
  return last_ns;
}

}  // namespace

std::vector<SlowStep> SlowStepFinder::Find(const store::Trace& stretch, TimeSpan span,
                                           bool is_last) {
  known_.erase(known_.begin(), known_.lower_bound(span.start_ns));
  std::erase_if(histories_, [&](const auto& each) {
    return each.second.settled_ns < span.start_ns - 100 * span.length_ns();
  });
  Job job(stretch);
  Steps steps(job);
  if (steps.loops().empty()) return {};

  std::vector<StepOfLoop> candidates;
  usual_ns_ = 0;
  for (const Loop& loop : steps.loops()) {
    for (const Loop::Kind& kind : loop.kinds) usual_ns_ = std::max(usual_ns_, kind.typical_ns);
    for (const size_t index : Candidates(job, loop, span, is_last))
      candidates.push_back({&loop, index});
  }
  if (!candidates.empty()) SweepIdle(job, {}, {&steps});

  std::vector<SlowStep> found;
  for (const StepOfLoop& candidate : candidates) {
    const TimeSpan own = SpanOfStep(candidate.loop->steps[candidate.index]);
    if (IsKnown(own)) continue;
    known_.emplace(own.end_ns, own.start_ns);
    const std::vector<StepOfLoop> slow = SlowDuring(job, steps, candidate);
    const auto& [loop, index] = slow.front();
    if (IsProfilersDoing(*loop, index)) continue;
    if (const int64_t lost_ns = LostIn(*loop, index); lost_ns < kLeastLostNs) {
      ++slight_steps_;
    } else if (loop->range.empty() && RecursRegularly(*loop, index)) {
      ++regular_steps_;
    } else {
      found.push_back({own, lost_ns, SlowStepInWords(job, slow)});
    }
  }
  if (overdue_ns_ != kNever && !is_last) FindOverdue(job, steps, span, found);
  std::ranges::sort(found, {}, [](const SlowStep& each) { return each.span.start_ns; });
  return found;
}

bool SlowStepFinder::ExceedsFactor(const Loop& loop, size_t index, int64_t duration_ns) const {
  return static_cast<double>(duration_ns) >
         factor_ * static_cast<double>(loop.KindOf(loop.steps[index]).typical_ns);
}

std::vector<size_t> SlowStepFinder::Candidates(const Job& job, const Loop& loop, TimeSpan span,
                                               bool is_last) {
  LoopHistory& history = histories_[loop.process];
  history.waited_ns = {0, history.waited_ns[0], history.waited_ns[1]};
  if (const auto costs = job.info().costs.find(loop.process); costs != job.info().costs.end()) {
    for (const store::CostRow& cost : costs->second) {
      if (cost.name == "waits for the recorder") history.waited_ns[0] = cost.total_ns;
    }
  }
  const int64_t launches = loop.steps[loop.typical].launches;
  const bool is_same_loop = AboutAsMany(launches, std::exchange(history.launches, launches));
  if (!is_same_loop) history.age_ns = 0;

  // Only a range shows that the last step is whole, and is not the code after the loop.
  const size_t arrived = EndOfArrived(loop);
  const size_t whole = loop.range.empty() && arrived > 0 ? arrived - 1 : arrived;
  const model::TimeSpans& unobserved = job.info().observed.MissedIn(loop.process);
  const int64_t judged_ns = history.settled_ns;
  int64_t age_ns = history.age_ns;
  std::vector<int64_t> usual_steps(loop.kinds.size());
  std::vector<size_t> candidates;
  for (size_t i = loop.warm_up; i < whole; ++i) {
    const Step step = loop.steps[i];
    const bool is_settled = i + kStepsAfter < arrived;
    if (!is_settled && !is_last && step.end_ns > span.end_ns - kLongestWaitForStepsNs) break;
    const Loop::Kind& kind = loop.KindOf(step);
    int64_t& usual_before = usual_steps[&kind - loop.kinds.data()];
    const bool is_new = step.end_ns > judged_ns;
    const bool is_familiar =
        !loop.range.empty() || AboutAsMany(step.launches, loop.steps[kind.typical].launches);
    const bool can_judge =
        usual_before >= kFewestUsualSteps && age_ns >= (is_familiar ? kWarmUpNs : kSureOfLoopNs);
    has_judged_ |= can_judge;
    if (!loop.IsSlow(step) && step.unobserved_ns == 0) {
      ++usual_before;
      if (is_new || !is_same_loop) age_ns += kind.typical_ns;
    } else if (is_new && can_judge && loop.IsSlow(step) &&
               ExceedsFactor(loop, i, step.duration_ns()) && !IsKnown(SpanOfStep(step))) {
      // Turning capture on or off slows the steps next to it.
      const TimeSpan around{step.start_ns - kind.typical_ns, step.end_ns + kind.typical_ns};
      if (unobserved.Within(around.ClippedTo(span)) == 0) candidates.push_back(i);
    }
    // The rest are judged again, since the next stretch may cut the loop at another kernel.
    if (is_settled) {
      history.settled_ns = std::max(history.settled_ns, step.end_ns);
      history.age_ns = age_ns;
    }
  }
  return candidates;
}

bool SlowStepFinder::IsProfilersDoing(const Loop& loop, size_t index) const {
  const int64_t paused_ns = MoreThanUsual(loop, index, [](const Steps::Profile& profile) {
    return IdleFrom(Cause::kProfiler, profile);
  });
  // The trace does not say when the program waited for the recorder, only for how long.
  const auto& waited_ns = histories_.at(loop.process).waited_ns;
  return 2 * std::max(paused_ns, waited_ns.front() - waited_ns.back()) > LostIn(loop, index);
}

void SlowStepFinder::FindOverdue(const Job& job, const Steps& steps, TimeSpan span,
                                 std::vector<SlowStep>& found) {
  const store::Trace& trace = job.info().selection.trace();
  std::map<int64_t, model::TimeSpans> not_captured = model::StatedAsUnobserved(trace);
  std::set<int64_t> ended;
  for (const store::ProcessRow& process : store::ReadAll<store::ProcessRow>(trace)) {
    if (process.end_ns != kNull) ended.insert(process.process);
  }
  std::map<int64_t, int64_t> last_launches_ns;
  std::vector<const Loop*> overdue;
  TimeSpan stall{-kNever, span.end_ns};
  for (const Loop& loop : steps.loops()) {
    const size_t arrived = EndOfArrived(loop);
    if (ended.contains(loop.process) || histories_[loop.process].age_ns < kWarmUpNs ||
        arrived < size_t{kFewestUsualSteps} ||
        span.end_ns - loop.steps[arrived - 1].end_ns < overdue_ns_) {
      continue;
    }
    const TimeSpan running{StartOfRunningStep(job, loop, span.end_ns), span.end_ns};
    if (running.start_ns == kNull || running.length_ns() < overdue_ns_ ||
        static_cast<double>(running.length_ns()) <= factor_ * static_cast<double>(usual_ns_) ||
        not_captured[kNull].Within(running) + not_captured[loop.process].Within(running) > 0) {
      continue;
    }
    if (last_launches_ns.empty()) last_launches_ns = LastLaunches(trace);
    if (last_launches_ns[loop.process] > span.end_ns - overdue_ns_ / 2) continue;
    overdue.push_back(&loop);
    stall.start_ns = std::max(stall.start_ns, running.start_ns);
  }
  if (overdue.empty() || IsKnown(stall)) return;
  known_.emplace(stall.end_ns, stall.start_ns);
  found.push_back(
      {stall, stall.length_ns() - overdue[0]->typical_ns, OverdueStepInWords(job, overdue, stall)});
}

bool SlowStepFinder::IsKnown(TimeSpan span) const {
  // Stalls hardly overlap, so the search ends at the first that begins later.
  for (auto each = known_.upper_bound(span.start_ns);
       each != known_.end() && each->second < span.end_ns; ++each) {
    if (AreOneStall(span, {each->second, each->first})) return true;
  }
  return false;
}

}  // namespace wg::analysis
