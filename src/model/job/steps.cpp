#include "model/job/steps.h"

#include <algorithm>
#include <numeric>

#include "model/job/quantiles.h"

namespace wg::model {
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
  Quantiles deviations;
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

Steps::Steps(const Model& model) {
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

}  // namespace wg::model
