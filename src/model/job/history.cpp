#include "model/job/history.h"

#include <algorithm>

#include "model/job/large_vectors.h"

namespace wg::model {
namespace {

// Past this many, the threads that were silent for a whole stretch are forgotten.
constexpr size_t kMostThreads = 50'000;

// Finds an item by its key, and appends one if there is none.
template <class Item>
class Appender {
 public:
  template <class KeyOf>
  Appender(std::vector<Item>& items, KeyOf key_of) : items_(items) {
    for (uint32_t i = 0; i < items.size(); ++i) indexes_[key_of(items[i])] = i;
  }
  uint32_t IndexOf(Key<2> key, const Item& fresh) {
    const auto [found, is_new] = indexes_.try_emplace(key, items_.size());
    if (is_new) items_.push_back(fresh);
    return found->second;
  }

 private:
  std::vector<Item>& items_;
  KeyMap<2, uint32_t> indexes_;
};

}  // namespace

void History::Record(const Model& model, int64_t time_ns) {
  for (const Process& process : model.processes) {
    struct Last {
      const ApiCall* call = nullptr;
      const Task* task = nullptr;
      bool uses_gpu = false;
    };
    std::vector<Last> lasts(process.threads.size());
    for (const ApiCall& call : process.calls) {
      if (call.end_ns >= time_ns) continue;
      lasts[call.thread].call = &call;
      lasts[call.thread].uses_gpu |= call.is_sync();
    }
    for (const Task& task : process.called()) {
      if (task.call_start_ns >= time_ns) break;
      Last& last = lasts[process.calls[task.call].thread];
      last.uses_gpu = true;
      if (task.end_ns < time_ns) last.task = &task;
    }
    for (size_t i = 0; i < lasts.size(); ++i) {
      const auto [call, task, uses_gpu] = lasts[i];
      if (call == nullptr) continue;
      std::vector<Snapshot>& snapshots = threads_[{process.number, process.threads[i].id}];
      Snapshot next = snapshots.empty() ? Snapshot{} : snapshots.back();
      if (next.call && next.call->start_ns >= call->start_ns && task == nullptr) continue;
      next.time_ns = time_ns;
      next.uses_gpu |= uses_gpu;
      next.call = *call;
      if (task != nullptr) {
        next.task = *task;
        next.device = process.streams[task->stream].device;
        next.stream = process.streams[task->stream].id;
      }
      if (snapshots.size() == depth_) snapshots.erase(snapshots.begin());
      snapshots.push_back(next);
    }
  }
  if (threads_.size() <= kMostThreads) return;
  std::erase_if(threads_, [&](const auto& thread) {
    return thread.second.back().call->end_ns < model.part.span.start_ns;
  });
}

void History::AddTo(Process& calls, Process& tasks, int64_t time_ns) const {
  const auto key_of = [](const Thread& thread) { return Key<2>{thread.id}; };
  Appender callers(calls.threads, key_of), launchers(tasks.threads, key_of);
  Appender streams(tasks.streams, [](const Stream& one) { return Key<2>{one.device, one.id}; });
  for (auto thread = threads_.lower_bound({tasks.number, kNull});
       thread != threads_.end() && thread->first[0] == tasks.number; ++thread) {
    const auto& [key, snapshots] = *thread;
    const auto next = std::ranges::upper_bound(snapshots, time_ns, {}, &Snapshot::time_ns);
    if (next == snapshots.begin()) continue;
    const auto& [recorded_ns, uses_gpu, call, task, device, stream] = next[-1];
    calls.began_earlier = true;
    const uint32_t caller = callers.IndexOf({key[1]}, {key[1]});
    calls.threads[caller].uses_gpu = uses_gpu;
    calls.calls.push_back(*call);
    calls.calls.back().thread = caller;
    calls.calls.back().wait = kNone;
    if (!task) continue;
    tasks.tasks.push_back({.start_ns = task->start_ns,
                           .end_ns = task->end_ns,
                           .call_start_ns = task->call_start_ns,
                           .call = launchers.IndexOf({key[1]}, {key[1]}),
                           .name = task->name,
                           .stream = streams.IndexOf({device, stream}, {device, stream}),
                           .slot = kNone,
                           .size = task->size,
                           .kind = task->kind});
    tasks.span.Include(task->start_ns);
    tasks.span.Include(task->end_ns);
  }
  if (!calls.began_earlier) return;
  SortNearlySorted(calls.calls, [](const ApiCall& left, const ApiCall& right) {
    return left.start_ns < right.start_ns;
  });
  SortNearlySorted(tasks.tasks, [](const Task& left, const Task& right) {
    return left.call_start_ns < right.call_start_ns;
  });
}

}  // namespace wg::model
