#include "model/steps/steps.h"

#include <algorithm>

#include "model/job/quantiles.h"

namespace wg::model {
namespace {

// A slow step exceeds the median by a fifth, by six times the median deviation, and by this.
constexpr int64_t kLeastExcessNs = 200'000;
constexpr size_t kFewestWholeSteps = 3;
// The median of more steps is that of an evenly spread sample.
constexpr size_t kMostSortedSteps = 12'000'000;
// A later search hardly matters beside so many launches, and only makes its step a slow one.
constexpr int64_t kLaunchesSearchedForTuning = 250'000;

bool WhollyUnobserved(const Step& step) {
  return step.unobserved_ns > 0 && step.duration_ns() == 0;
}

}  // namespace

Steps::Loop::Loop(int64_t number, std::string range_name, PageFile& pages)
    : process(number),
      range(std::move(range_name)),
      steps(pages),
      not_busy_ns_(pages),
      idle_entries_(pages),
      work_entries_(pages) {}

void Steps::Loop::Grade(StepKinds found, const CaptureWindows& windows) {
  end = steps.size();
  kind_of_group_ = std::move(found.of_group);
  for (std::string& name : found.names) kinds.push_back({std::move(name)});
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step step = steps[i];
    partly_unobserved += step.unobserved_ns > 0;
    leaves_out_detail_ |= step.slowed;
  }
  has_whole_steps_ = steps.size() - partly_unobserved >= kFewestWholeSteps;
  do {
    for (size_t kind = 0; kind < kinds.size(); ++kind) GradeKind(kind);
    // Up to two steps of a window may precede its first whole one.
    const Step step = steps[0];
    const WideSum lead_ns = WideSum{3} * kinds[0].typical_ns + kLeastExcessNs;
    const TimeSpan lead{Clamped(step.launch_ns - lead_ns), step.launch_ns};
    began_unseen = !windows.SeesStartUntil(step.launch_ns) &&
                   (step.follows_cut || windows.OffIn(process).Within(lead) > 0);
    FindWarmUp();
    CountSteadySteps();
  } while (counted_steps < int64_t{kFewestWholeSteps} && std::exchange(leaves_out_detail_, false));
  typical = kinds[0].typical;
  typical_ns = kinds[0].typical_ns;
}

void Steps::Loop::GradeKind(size_t index) {
  Kind& kind = kinds[index];
  bool takes_any = false;  // If none of its steps is comparable.
  const auto counts = [&](const Step& step) {
    return IndexOfKind(step) == index && (takes_any || IsComparable(step)) &&
           !WhollyUnobserved(step);
  };
  std::vector<std::pair<int64_t, size_t>> durations;
  const size_t stride = steps.size() / kMostSortedSteps + 1;
  if (index == 0) durations.reserve(steps.size() / stride + 1);
  do {
    for (size_t i = 0, seen = 0; i < steps.size(); ++i) {
      if (const Step step = steps[i]; counts(step) && seen++ % stride == 0) {
        durations.emplace_back(step.duration_ns(), i);
      }
    }
  } while (durations.empty() && !std::exchange(takes_any, true));
  if (durations.empty()) return;

  const auto middle = durations.begin() + (std::ssize(durations) - 1) / 2;
  std::ranges::nth_element(durations, middle, {}, [](const auto& each) { return each.first; });
  std::tie(kind.typical_ns, kind.typical) = *middle;
  Quantiles deviations;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (const Step step = steps[i]; counts(step))
      deviations.Add(std::abs(step.duration_ns() - kind.typical_ns));
  }
  const WideSum excess_ns =
      std::max<WideSum>({kind.typical_ns / 5, WideSum{6} * deviations.Median(0), kLeastExcessNs});
  kind.slow_above_ns = Clamped(kind.typical_ns + excess_ns);
}

void Steps::Loop::FindWarmUp() {
  // A first step that is the only one of its kind has nothing to be compared with.
  bool alone = !began_unseen && IndexOfKind(steps[0]) != 0;
  for (size_t i = 1; alone && i < steps.size(); ++i) {
    alone = IndexOfKind(steps[i]) != IndexOfKind(steps[0]);
  }
  warm_up = alone && steps.size() > 1 ? 1 : 0;
  while (warm_up + 1 < steps.size() &&
         ((!began_unseen && IsSlow(steps[warm_up])) || IsLeftOut(steps[warm_up]))) {
    ++warm_up;
  }
}

void Steps::Loop::CountSteadySteps() {
  steady_steps = counted_steps = stalls = stalled_ns = cut_ns = 0;
  for (Kind& kind : kinds) kind.counted_steps = 0;
  counted.clear();
  std::vector<TimeSpan> skipped;
  bool continues = false;
  int64_t end_ns = steps[warm_up].start_ns;
  for (size_t i = warm_up; i < end; ++i) {
    const Step step = steps[i];
    // The time between two steps goes with the second.
    int64_t from_ns = std::exchange(end_ns, step.end_ns);
    if (step.follows_cut && i > warm_up) {
      skipped.push_back({from_ns, step.start_ns});
      AddTo(cut_ns, step.start_ns - from_ns);
      if (std::exchange(continues, false)) counted.back().end_ns = from_ns;
      if (!counted.empty()) {
        // A host that runs ahead has launched the cut step long before the GPU ends the whole one.
        const Step before = steps[i - 1];
        counted.back().cut.Include(step.launch_ns < step.start_ns ? before.last_launch_ns
                                                                  : before.end_ns);
        counted.back().cut.Include(std::min(step.launch_ns, step.start_ns));
      }
      from_ns = step.start_ns;
    }
    steady_steps += !WhollyUnobserved(step);
    if (IsLeftOut(step)) {
      if (continues || skipped.empty()) skipped.push_back({from_ns, from_ns});
      skipped.back().end_ns = step.end_ns;
      continues = false;
      continue;
    }
    if (!std::exchange(continues, true)) counted.push_back({from_ns, step.launch_ns});
    counted.back().last_launch_ns = step.last_launch_ns;
    if (WhollyUnobserved(step)) continue;
    ++counted_steps;
    ++kinds[IndexOfKind(step)].counted_steps;
    if (!IsSlow(step)) continue;
    ++stalls;
    AddTo(stalled_ns, step.duration_ns() - KindOf(step).typical_ns);
  }
  left_out = TimeSpans(std::move(skipped));
}

void Steps::Loop::KeepWithin(TimeSpan span) {
  first = steps.PartitionPoint([&](const Step& step) { return step.start_ns < span.start_ns; });
  end = std::max(
      first, steps.PartitionPoint([&](const Step& step) { return step.end_ns <= span.end_ns; }));
  if (first == 0 && end == steps.size()) return;
  if (std::max(warm_up, first) >= end) {
    warm_up = end;
    steady_steps = counted_steps = stalls = stalled_ns = 0;
    return;
  }
  warm_up = std::max(warm_up, first);
  CountSteadySteps();
  Quantiles durations;
  for (size_t i = warm_up; i < end; ++i) {
    const Step step = steps[i];
    if (IndexOfKind(step) == 0 && IsComparable(step)) durations.Add(step.duration_ns());
  }
  typical_ns = durations.Median(typical_ns);
}

void Steps::Loop::AddTask(const Task& task) {
  const int64_t number = tasks_seen_++;
  while (number >= work_step_.end_task()) {
    if (work_index_ + 1 == steps.size()) return;
    EndWorkProfile();
    work_step_ = steps[++work_index_];
  }
  if (number >= work_step_.first_task && HasProfile(work_index_, work_step_)) {
    AddTo(filling_.work_ns[task.name], task.duration_ns());
  }
}

void Steps::Loop::EndWorkProfile() {
  for (const auto& [name, time_ns] : filling_.work_ns) {
    work_entries_.push_back({work_index_, time_ns, name, 0});
  }
  filling_.work_ns.clear();
}

void Steps::Loop::AddIdle(const Idle& idle) {
  const int64_t idle_ns = Overlap(idle_step_, {idle.start_ns, idle.end_ns});
  if (idle_ns > 0 && idle.cause != Cause::kUnobserved) {
    filling_.idle_ns[{idle.cause, idle.place}] += idle_ns;
  }
}

Steps::Profile Steps::Loop::ProfileOf(size_t step) const {
  const auto for_each = [&](const PagedVector<Entry>& entries, auto visit) {
    size_t i = entries.PartitionPoint([&](const Entry& entry) { return entry.step < step; });
    for (; i < entries.size() && entries[i].step == step; ++i) visit(entries[i]);
  };
  Profile profile;
  for_each(idle_entries_, [&](const Entry& entry) {
    profile.idle_ns[{static_cast<Cause>(entry.cause), entry.place_or_name}] = entry.time_ns;
  });
  for_each(work_entries_,
           [&](const Entry& entry) { profile.work_ns[entry.place_or_name] = entry.time_ns; });
  return profile;
}

Steps::Steps(Job& job, Nesting nesting, const std::vector<int64_t>& only_devices)
    : tuning_(job.info().selection.trace(), kLaunchesSearchedForTuning),
      windows_(job.info().selection.trace()),
      pages_{.memory_left_bytes = job.limits().step_bytes} {
  const std::map<int64_t, StepRule> rules = FindStepRules(job, tuning_, windows_, nesting);
  loops_.reserve(rules.size());
  for (const auto& [process, rule] : rules) loops_.emplace_back(process, rule.range, pages_);

  std::map<int64_t, std::map<int64_t, int64_t>> tasks;  // By process and device.
  const auto count_tasks = [&](const Model& model) {
    for (const Process& process : model.processes) {
      std::vector<int64_t> by_stream(process.streams.size());
      for (const Task& task : process.tasks) by_stream[task.stream] += model.stretch.Owns(task);
      for (size_t i = 0; i < by_stream.size(); ++i) {
        tasks[process.number][process.streams[i].device] += by_stream[i];
      }
    }
  };
  std::map<int64_t, StepKinds> kinds = FindSteps(
      job, rules, tuning_, windows_,
      [&](int64_t process, const Step& step) { LoopOf(process)->steps.push_back(step); },
      count_tasks);

  for (Loop& loop : loops_) {
    std::map<int64_t, int64_t>& by_device = tasks[loop.process];
    for (const auto& [device, count] : by_device) loop.tasks += count;
    std::erase_if(by_device, [&](const auto& one) {
      return !only_devices.empty() && std::ranges::count(only_devices, one.first) == 0;
    });
  }
  std::erase_if(
      loops_, [&](const Loop& loop) { return loop.steps.empty() || tasks[loop.process].empty(); });
  for (Loop& loop : loops_) {
    const std::map<int64_t, int64_t>& by_device = tasks[loop.process];
    loop.Grade(std::move(kinds[loop.process]), windows_);
    loop.work_step_ = loop.idle_step_ = loop.steps[0];
    const auto busiest =
        std::ranges::max_element(by_device, {}, [](auto& one) { return one.second; });
    loop.device = busiest->first;
    devices_[busiest->first].loops.push_back(&loop);
    devices_[busiest->first].boundaries.emplace(loop.idle_step_.start_ns, &loop);
  }
}

void Steps::KeepWithin(TimeSpan span) {
  for (Loop& loop : loops_) loop.KeepWithin(span);
}

Steps::Loop* Steps::LoopOf(int64_t process) {
  const auto found = std::ranges::lower_bound(loops_, process, {}, &Loop::process);
  return found != loops_.end() && found->process == process ? &*found : nullptr;
}

void Steps::OnModel(const Model& model) {
  for (const Process& process : model.processes) {
    Loop* loop = LoopOf(process.number);
    if (loop == nullptr) continue;
    for (const Task& task : process.called()) {
      if (model.stretch.Owns(task)) loop->AddTask(task);
    }
  }
}

// Begins or ends the next step, at a time before the end of `idle`.
void Steps::CrossBoundary(Device& device, const Idle& idle) {
  const auto [time_ns, loop] = device.boundaries.top();
  device.boundaries.pop();
  const int64_t not_busy_ns = device.not_busy_ns + Overlap(idle, {-kNever, time_ns});
  const size_t index = loop->not_busy_ns_.size();
  if (loop->not_busy_at_start_ns_ == kNull) {
    loop->not_busy_at_start_ns_ = not_busy_ns;
    if (loop->HasProfile(index, loop->idle_step_)) device.profiled.insert(loop);
    device.boundaries.emplace(loop->idle_step_.end_ns, loop);
    return;
  }
  loop->not_busy_ns_.push_back(not_busy_ns - std::exchange(loop->not_busy_at_start_ns_, kNull));
  if (device.profiled.erase(loop) > 0) {
    loop->AddIdle(idle);
    for (const auto& [key, idle_ns] : std::exchange(loop->filling_.idle_ns, {})) {
      loop->idle_entries_.push_back({index, idle_ns, key.second, static_cast<uint32_t>(key.first)});
    }
  }
  if (index + 1 == loop->steps.size()) return;
  loop->idle_step_ = loop->steps[index + 1];
  device.boundaries.emplace(loop->idle_step_.start_ns, loop);
}

bool Steps::OnIdle(int64_t number, const Idle& idle) {
  Device& device = devices_[number];
  while (!device.boundaries.empty() && device.boundaries.top().first < idle.end_ns) {
    CrossBoundary(device, idle);
  }
  for (Loop* loop : device.profiled) loop->AddIdle(idle);
  device.not_busy_ns += idle.duration_ns();
  return true;
}

void Steps::OnDevice(int64_t number, const DeviceSpan& span) {
  Device& device = devices_[number];
  while (!device.boundaries.empty()) CrossBoundary(device, {});
  for (Loop* loop : device.loops) {
    loop->device_span_ = span;
    loop->EndWorkProfile();
  }
}

const Steps::Loop* Steps::Main() const {
  const auto most = std::ranges::max_element(loops_, {}, &Loop::tasks);
  return most == loops_.end() ? nullptr : &*most;
}

}  // namespace wg::model
