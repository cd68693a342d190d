#include "model/steps/window_loops.h"

#include <algorithm>
#include <map>
#include <set>

namespace wg::model {
namespace {

struct SampledWindow {
  std::span<const Task> tasks;
  int votes = 0;
  std::optional<KernelLoop> loop;
};

constexpr int kWindowVotes = 24;

// The windows of evenly spread tasks, so the long ones, which show most, have most say.
std::vector<SampledWindow> SampleWindows(std::span<const Task> called, const TimeSpans& off) {
  const std::vector<TimeSpan>& gaps = off.all();
  const auto first_from = [&](int64_t time_ns) {
    return std::ranges::lower_bound(called, time_ns, {}, &Task::call_start_ns);
  };
  std::vector<SampledWindow> windows;
  for (size_t vote = 0; vote < kWindowVotes; ++vote) {
    const Task& task = called[(2 * vote + 1) * called.size() / (size_t{2} * kWindowVotes)];
    // A probe may go on for a moment after its window has ended.
    const auto next = std::ranges::upper_bound(gaps, task.call_start_ns, {}, &TimeSpan::end_ns);
    const std::span tasks(next == gaps.begin() ? called.begin() : first_from(next[-1].end_ns),
                          next == gaps.end() ? called.end() : first_from(next->end_ns));
    if (windows.empty() || windows.back().tasks.data() != tasks.data()) windows.push_back({tasks});
    ++windows.back().votes;
  }
  return windows;
}

// The tasks of a window that lie in overlong passes, and that no usual pass has.
struct Strangers {
  Strangers(std::span<const Task> tasks, const StepRule& rule) {
    const std::set<uint32_t> usual(rule.pattern.begin(), rule.pattern.end());
    for (size_t first = 0, end = 0; first < tasks.size(); first = end) {
      end = first + 1;
      while (end < tasks.size() && tasks[end].name != rule.marker) ++end;
      if (end - first <= rule.period + rule.period / 20) continue;
      ++long_passes;
      for (const Task& task : tasks.subspan(first, end - first)) {
        if (!usual.contains(task.name)) ++by_name[task.name];
      }
    }
  }

  std::map<uint32_t, size_t> by_name;
  int long_passes = 0;
};

// A loop is of layers if other work recurs around it, of which its own window held too few rounds
// to tell. One in which the host pauses may have a fair amount around it, such as an evaluation.
bool IsOfLayers(const SampledWindow& own, const std::vector<SampledWindow>& windows) {
  constexpr size_t kMostLayers = 256;
  const StepRule& rule = own.loop->rule;
  if (own.tasks.size() > kMostLayers * rule.period || Strangers(own.tasks, rule).long_passes > 3) {
    return false;
  }
  std::map<uint32_t, std::pair<size_t, size_t>> strangers;  // By name: windows and tasks.
  size_t all = 0, recurring = 0;
  for (const SampledWindow& window : windows) {
    all += window.tasks.size();
    for (const auto& [name, tasks] : Strangers(window.tasks, rule).by_name) {
      ++strangers[name].first;
      strangers[name].second += tasks;
    }
  }
  for (const auto& [name, seen] : strangers) recurring += seen.first > 1 ? seen.second : 0;
  return (own.loop->pauses ? 3 : 1000) * recurring >= all;
}

}  // namespace

std::optional<StepRule> RuleOfWindows(std::span<const Task> called, const TimeSpans& capture_off,
                                      const LoopFinder& find) {
  if (capture_off.empty() || called.empty()) {
    const std::optional<KernelLoop> loop = find(called);
    return loop ? std::optional(loop->rule) : std::nullopt;
  }
  std::vector<SampledWindow> windows = SampleWindows(called, capture_off);
  for (SampledWindow& window : windows) window.loop = find(window.tasks);
  // By the votes for its period, and then by its size.
  std::multimap<std::pair<int, size_t>, const SampledWindow*, std::greater<>> candidates;
  for (const SampledWindow& window : windows) {
    if (!window.loop) continue;
    const int64_t period = window.loop->rule.period;
    int votes = 0;
    for (const SampledWindow& other : windows) {
      if (other.loop && std::abs(other.loop->rule.period - period) <= period / 20)
        votes += other.votes;
    }
    if (4 * votes >= kWindowVotes)
      candidates.emplace(std::pair(votes, window.tasks.size()), &window);
  }
  for (const auto& [score, window] : candidates) {
    if (IsOfLayers(*window, windows)) continue;
    StepRule rule = window->loop->rule;
    if (window->tasks.size() < called.size()) {
      rule.first_lead_in = rule.lead_in;
      rule.last_marker_ns = kNever;
    }
    return rule;
  }
  return std::nullopt;
}

}  // namespace wg::model
