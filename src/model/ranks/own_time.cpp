#include "model/ranks/own_time.h"

#include <bit>
#include <set>

namespace wg::model {
namespace {

Key<2> NameAndSize(const Task& task) { return {task.name, std::bit_cast<uint32_t>(task.size)}; }

}  // namespace

OwnTimes::OwnTimes(const Model& model)
    : shares_device_(model.processes.size()), communicates_(model.selection.trace().text_count()) {
  std::map<int64_t, std::set<int64_t>> users;
  for (const Process& process : model.processes) {
    for (const RankLink& link : process.task_links) {
      const Task& task = process.tasks[link.index];
      communicates_[task.name] = true;
      users[process.streams[task.stream].device].insert(process.number);
    }
  }
  KeyMap<2, std::pair<int64_t, int64_t>> sums;
  for (size_t i = 0; i < model.processes.size(); ++i) {
    const Process& process = model.processes[i];
    if (process.task_links.empty()) continue;
    const Task& first = process.tasks[process.task_links[0].index];
    shares_device_[i] = users[process.streams[first.stream].device].size() > 1;
    if (!shares_device_[i]) continue;
    for (const Task& task : process.called()) {
      auto& [total_ns, count] = sums[NameAndSize(task)];
      AddTo(total_ns, task.duration_ns());
      ++count;
    }
  }
  for (const auto& [key, sum] : sums) means_ns_[key] = Mean(sum.first, sum.second);
}

int64_t OwnTimes::OfCall(const Process& process, const ApiCall& call) {
  if (!process.threads[call.thread].uses_gpu) return 0;
  const bool waits = call.is_sync() || call.blocking || call.wait != kNone || call.of_mpi;
  const int64_t waited_ns = call.wait != kNone ? process.waits[call.wait].before_call_ns : 0;
  return std::max<int64_t>(process.GapBefore(call) - waited_ns, 0) +
         (waits ? 0 : call.duration_ns());
}

int64_t OwnTimes::OfTask(uint32_t process, const Task& task) const {
  if (communicates_[task.name]) return 0;
  return shares_device_[process] ? means_ns_.at(NameAndSize(task)) : task.duration_ns();
}

}  // namespace wg::model
