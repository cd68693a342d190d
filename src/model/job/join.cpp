#include <algorithm>

#include "model/job/build.h"
#include "model/job/large_vectors.h"

namespace wg::model {
namespace {

// Calls `visit(task, call)` for each task that names a call, with the call in which its thread was
// at that time, or kNone. `threads` translates the tasks' numbers.
template <class Visit>
void Match(Process& process, const std::vector<uint32_t>& threads, Visit visit) {
  std::vector<uint32_t> latest(process.threads.size(), kNone);
  const std::vector<ApiCall>& calls = process.calls;
  uint32_t next = 0;
  for (uint32_t i = 0; i < process.called_tasks; ++i) {
    Task& task = process.tasks[i];
    for (; next < calls.size() && calls[next].start_ns <= task.call_start_ns; ++next) {
      // With coarse stamps, another call may begin in the same tick as the launch.
      uint32_t& last = latest[calls[next].thread];
      const bool launches =
          calls[next].kind == CallKind::kLaunch || calls[next].kind == CallKind::kCopy;
      if (launches || last == kNone || calls[last].start_ns != calls[next].start_ns) last = next;
    }
    const uint32_t call = latest[threads[task.call]];
    visit(task, call != kNone && task.call_start_ns <= calls[call].end_ns ? call : kNone);
  }
}

std::vector<uint32_t> MergeThreads(Process& process, const std::vector<Thread>& others) {
  KeyMap<1, uint32_t> indexes;
  for (uint32_t i = 0; i < process.threads.size(); ++i) indexes[{process.threads[i].id}] = i;
  std::vector<uint32_t> translated;
  for (const Thread& thread : others) {
    const auto [found, is_new] = indexes.try_emplace({thread.id}, process.threads.size());
    if (is_new) process.threads.push_back(thread);
    translated.push_back(found->second);
  }
  return translated;
}

}  // namespace

void Join(Process& process, Process tasks) {
  process.number = tasks.number;
  process.span = tasks.span;
  process.tasks = std::move(tasks.tasks);
  process.streams = std::move(tasks.streams);
  const auto uncalled = std::ranges::lower_bound(process.tasks, kNever, {}, &Task::call_start_ns);
  process.called_tasks = static_cast<uint32_t>(uncalled - process.tasks.begin());
  const std::vector<uint32_t> threads = MergeThreads(process, tasks.threads);

  // Until all have a call, a task keeps it in its slot.
  std::vector<ApiCall> missing;
  const auto keep = [&](Task& task, uint32_t call) {
    task.slot = call;
    const uint32_t thread = threads[task.call];
    if (call != kNone || (!missing.empty() && missing.back().start_ns == task.call_start_ns &&
                          missing.back().thread == thread)) {
      return;
    }
    missing.push_back({task.call_start_ns, task.call_start_ns, thread, 0, kNowhere, kNone, kNone,
                       CallKind::kLaunch, true});
  };
  Match(process, threads, keep);
  if (!missing.empty()) {
    process.calls.insert(process.calls.end(), missing.begin(), missing.end());
    SortNearlySorted(process.calls, [](const ApiCall& left, const ApiCall& right) {
      return left.start_ns < right.start_ns;
    });
    Match(process, threads, keep);
  }

  for (Task& task : process.tasks) task.call = std::exchange(task.slot, kNone);
  SortNearlySorted(process.tasks,
                   [](const Task& left, const Task& right) { return left.call < right.call; });
}

}  // namespace wg::model
