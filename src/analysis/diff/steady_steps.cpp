#include "analysis/diff/steady_steps.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "model/job/job.h"
#include "model/job/quantiles.h"
#include "model/steps/steps.h"
#include "os/memory.h"

namespace wg::analysis {
namespace {

using model::Nesting;

constexpr size_t kFewestSteadySteps = 2;
// For all processes together, to bound the memory. The latest are kept.
constexpr size_t kMostSteadySteps = 50'000;

Selection OfWholeProcesses(const Selection& selection) {
  return selection.Without(kByAnything & ~kByProcess);
}

// The latest first.
std::vector<size_t> ComparedSteps(const Steps::Loop& loop, size_t most) {
  std::vector<size_t> indexes;
  const size_t end = std::min(loop.end, loop.steps.size() - 1);
  for (size_t i = end; i > loop.warm_up && indexes.size() < most; --i) {
    const Step step = loop.steps[i - 1];
    // Its host events are those up to the next step, so that must follow it.
    if (loop.IsComparable(step) && step.duration_ns() > 0 && !loop.steps[i].follows_cut)
      indexes.push_back(i - 1);
  }
  return indexes;
}

// Whether nine tenths of each run's launches have one of the same kernel in the other.
bool LaunchTheSame(const Selection& one, const Selection& other) {
  std::unordered_map<std::string_view, int64_t> surplus;
  int64_t launches = 0, unmatched = 0;
  for (const auto& [selection, sign] : {std::pair(&one, 1), std::pair(&other, -1)}) {
    OfWholeProcesses(*selection)
        .Scan<store::KernelRow>(store::Columns(&store::KernelRow::name),
                                [&, sign = sign](const store::KernelRow& row) {
                                  surplus[row.name.view] += sign;
                                  ++launches;
                                });
  }
  for (const auto& [name, count] : surplus) unmatched += std::abs(count);
  return unmatched < launches / 20;
}

}  // namespace

// Where the host waits decides which of two nested loops is taken for the steps. So removing a
// sync, or making it rarer, may change what a step is.
SteadySteps::Both SteadySteps::FindAlike(const Selection& before, const Selection& after) {
  Both both{Find(before, Nesting::kLikeliest), Find(after, Nesting::kLikeliest)};
  os::ReturnFreedMemory();
  if (!both[0] || !both[1] || !both[0]->range.empty() || !both[1]->range.empty()) return both;
  const bool is_before = both[0]->launches_ < both[1]->launches_;
  SteadySteps& fine = *both[is_before ? 0 : 1];
  const SteadySteps& coarse = *both[is_before ? 1 : 0];
  if (2 * fine.launches_ > coarse.launches_ ||
      TakeOuterLoop(is_before ? before : after, is_before ? after : before, fine, coarse)) {
    return both;
  }
  // Runs of the same work in all only differ in how it was cut into steps.
  const int64_t passes = (fine.all_steps_ + coarse.all_steps_ / 2) / coarse.all_steps_;
  if (passes > 1 && fine.count() / passes >= int64_t{kFewestSteadySteps} &&
      LaunchTheSame(before, after)) {
    fine.Join(passes);
  }
  return both;
}

// It does so if the coarse steps are those of an outermost loop, and that brings the two closer.
bool SteadySteps::TakeOuterLoop(const Selection& fine_run, const Selection& coarse_run,
                                SteadySteps& fine, const SteadySteps& coarse) {
  const auto doublings_off = [&](const SteadySteps& steps) {
    return std::abs(std::log2(steps.launches_ / coarse.launches_));
  };
  auto outer = Find(fine_run, Nesting::kOutermost);
  if (!outer || doublings_off(*outer) > doublings_off(fine) - 1) return false;
  const auto outer_of_coarse = Find(coarse_run, Nesting::kOutermost);
  if (!outer_of_coarse || doublings_off(*outer_of_coarse) >= 1) return false;
  fine = std::move(*outer);
  return true;
}

void SteadySteps::Join(int64_t passes_in_step) {
  passes = passes_in_step;
  const int64_t steps = count() / passes;
  for (std::vector<double>* times : {&durations_ns, &busy_ns, &gaps_ns}) {
    for (int64_t i = 0; i < steps; ++i) {
      const auto first = times->begin() + i * passes;
      (*times)[i] = std::accumulate(first, first + passes, 0.0);
    }
    times->resize(steps);
  }
  for (auto& [process, windows] : windows_) windows.resize(steps * passes);
  Quantiles durations;
  for (const double time_ns : durations_ns) durations.Add(std::llround(time_ns));
  typical_ns = durations.Median(0);
}

std::optional<SteadySteps> SteadySteps::Find(const Selection& selection, model::Nesting nesting) {
  os::ReturnFreedMemory();
  Job job(OfWholeProcesses(selection));
  Steps steps(job, nesting);
  steps.KeepWithin(selection.window());
  const Steps::Loop* main = steps.Main();
  if (main == nullptr) return std::nullopt;
  const size_t most = std::max(kMostSteadySteps / steps.loops().size(), kFewestSteadySteps);
  const size_t in_main = ComparedSteps(*main, most).size();
  if (in_main < kFewestSteadySteps) return std::nullopt;

  // Ranks run the same loop, but each may have left out a few other steps.
  std::vector<std::pair<const Steps::Loop*, std::vector<size_t>>> loops;
  size_t count = in_main;
  for (const Steps::Loop& loop : steps.loops()) {
    std::vector<size_t> indexes = ComparedSteps(loop, most);
    if (indexes.size() < std::max(in_main / 2, kFewestSteadySteps) || indexes.size() > 2 * in_main)
      continue;
    count = std::min(count, indexes.size());
    loops.emplace_back(&loop, std::move(indexes));
  }

  SweepIdle(job, {}, {&steps});
  SteadySteps steady;
  steady.range = main->range;
  steady.typical_ns = main->typical_ns;
  steady.is_capped = in_main == most;
  steady.all_steps_ = static_cast<int64_t>(main->steps.size());
  steady.main_process_ = main->process;
  for (const auto& [loop, indexes] : loops) {
    std::vector<Window>& windows = steady.windows_[loop->process];
    for (size_t left = count; left > 0; --left) {
      const size_t index = indexes[left - 1];
      const Step step = loop->steps[index], next = loop->steps[index + 1];
      windows.push_back({step.launch_ns, next.launch_ns, step.end_ns});
      if (loop != main) continue;
      steady.launches_ += static_cast<double>(step.launches) / static_cast<double>(count);
      steady.durations_ns.push_back(static_cast<double>(step.duration_ns()));
      steady.busy_ns.push_back(static_cast<double>(loop->BusyNs(index)));
      steady.gaps_ns.push_back(static_cast<double>(next.start_ns - step.end_ns));
    }
  }
  return steady;
}

int64_t SteadySteps::OfHostEvent(int64_t process, int64_t time_ns) const {
  return IndexOf(process, time_ns, false);
}

int64_t SteadySteps::OfWork(int64_t process, int64_t time_ns) const {
  return IndexOf(process, time_ns, true);
}

int64_t SteadySteps::IndexOf(int64_t process, int64_t time_ns, bool is_work) const {
  const auto own = windows_.find(process);
  const bool has_own = own != windows_.end();
  const std::vector<Window>& windows = has_own ? own->second : windows_.at(main_process_);
  const auto next = std::ranges::upper_bound(windows, time_ns, {}, &Window::launch_ns);
  if (next == windows.begin()) return kNull;
  const Window& window = *std::prev(next);
  // Work between two steps, such as an evaluation, is in neither.
  if (time_ns >= window.next_launch_ns || (is_work && has_own && time_ns > window.end_ns))
    return kNull;
  return (next - windows.begin() - 1) / passes;
}

}  // namespace wg::analysis
