// One pass over the calls finds every dependency, since a call or task can wait only for what was
// launched before it. Where a trace does not say what was waited for, as imported ones often do
// not, it is taken to be the work that ended just before the wait did.
#include <algorithm>

#include "model/job/build.h"
#include "model/job/in_flight.h"
#include "model/job/large_vectors.h"
#include "model/job/quantiles.h"
#include "model/job/stream_holds.h"

namespace wg::model {
namespace {

constexpr int64_t kSkewNs = 2'000;        // Between the host's stamps and the device's.
constexpr int64_t kLateNs = 12'000;       // A task that starts later than this has waited.
constexpr int64_t kWakeNs = 40'000;       // And it starts within this of what it waited for.
constexpr int64_t kHandOverNs = 100'000;  // The least silence of a thread that waits for another.
constexpr int64_t kNoLatencyNs = 1'000'000;  // A longer delay is no mere latency.
constexpr int64_t kContextNs = 20'000'000;   // A first call this long has started the driver.
constexpr size_t kRecentStreams = 64;
constexpr size_t kDeepQueue = 32;
constexpr uint32_t kForgottenTasks = 4096;
constexpr float kStagedBytes = 65'536;  // A smaller upload is put into the command stream.

size_t Index(TaskKind kind) { return static_cast<size_t>(kind); }

class Linker {
 public:
  Linker(JobInfo& job, Process& process, const SyncTargets& syncs)
      : job_(job),
        process_(process),
        calls_(process.calls),
        tasks_(process.tasks),
        syncs_(syncs),
        threads_(process.threads.size()),
        streams_(process.streams.size()) {
    for (uint32_t i = 0; i < process.streams.size(); ++i) {
      stream_indexes_[{process.streams[i].device, process.streams[i].id}] = i;
      stream_indexes_.try_emplace({kNever, process.streams[i].id}, i);
    }
    has_stall_rows_ = std::ranges::any_of(
        syncs, [](const auto& sync) { return sync.second.stall != CallKind::kOther; });
  }

  void Run() {
    for (uint32_t i = 0; i < calls_.size(); ++i) {
      ApiCall& call = calls_[i];
      const uint32_t correlation = std::exchange(call.wait, kNone), first = next_task_;
      const bool launches = first < process_.called_tasks && tasks_[first].call == i;
      if (launches && call.kind != CallKind::kCopy && !call.of_mpi) call.kind = CallKind::kLaunch;
      if (i == 0 && !process_.began_earlier && !call.is_sync() && !launches && !call.of_mpi &&
          call.duration_ns() > kContextNs) {
        call.kind = CallKind::kLoad;
      }
      ThreadState& thread = threads_[call.thread];
      process_.threads[call.thread].uses_gpu |= launches || call.is_sync() || call.of_mpi;
      Follow(i);
      call.follows_unobserved =
          !process_.unobserved->empty() && call.after != kNone &&
          process_.unobserved->Within({calls_[call.after].start_ns, call.start_ns}) > 0;
      const uint32_t kernels_before = process_.kernels;
      if (launches) thread.stream = tasks_[first].stream;
      if (!call.of_mpi) FindWaits(call, correlation, launches ? &tasks_[first] : nullptr);
      FindWaitBefore(call);
      const auto [held_stream, own] = HoldOf(i, correlation);
      while (next_task_ < process_.called_tasks && tasks_[next_task_].call == i) Enqueue(call, own);
      holds_.Put(held_stream, own);

      const bool routine = call.kind == CallKind::kLaunch || call.kind == CallKind::kRecord ||
                           call.kind == CallKind::kStreamWait;
      if (!routine || process_.GapBefore(call) > process_.typical.long_gap_ns) {
        process_.notable_calls.push_back({i, first, kernels_before});
      }
      thread.last_call = i;
      thread.uploaded = launches && tasks_[first].kind == TaskKind::kUpload;
      if (process_.threads[call.thread].uses_gpu) last_gpu_call_ = i;
    }
    Finish();
  }

 private:
  struct ThreadState {
    uint32_t last_call = kNone;
    uint32_t stream = kNone;  // Of its last task.
    bool uploaded = false;    // In its last call.
    WorkInFlight in_flight;
  };
  struct StreamState {
    int64_t end_ns = -store::kMaxTimeNs;
    TaskKind last_kind = TaskKind::kKernel;
    bool recent = false;
    bool told_to_wait = false;
    std::vector<uint32_t> waits_for;
  };

  // A thread hands over to another if it falls silent as that one wakes, as in backward().
  void Follow(uint32_t index) {
    ApiCall& call = calls_[index];
    call.after = threads_[call.thread].last_call;
    if (last_gpu_call_ == kNone || last_gpu_call_ == call.after || FollowInPool(call)) return;
    const ApiCall& other = calls_[last_gpu_call_];
    if (other.end_ns > call.start_ns) return;
    if (call.after != kNone) {
      if (process_.GapBefore(call) < kHandOverNs || other.start_ns < calls_[call.after].end_ns) {
        return;
      }
      const size_t end = std::min<size_t>(calls_.size(), index + 64);
      for (size_t i = index; i < end && calls_[i].start_ns - other.end_ns < kHandOverNs; ++i) {
        if (calls_[i].thread == other.thread && !calls_[i].unseen) return;
      }
    }
    call.after = last_gpu_call_;
  }

  // A pool's worker wakes to copy what the program has just asked for, and the program's next
  // launch waits for that. Several workers may be at it at once.
  bool FollowInPool(ApiCall& call) const {
    constexpr int64_t kBurstGapNs = 20'000;
    const auto is_worker = [&](uint32_t thread) {
      return process_.threads[thread].works_for != kNull;
    };
    if (!is_worker(call.thread) && !is_worker(calls_[last_gpu_call_].thread)) return false;
    if (call.after != kNone && process_.GapBefore(call) < kBurstGapNs) return true;
    for (uint32_t thread = 0; thread < threads_.size(); ++thread) {
      const uint32_t last = threads_[thread].last_call;
      if (last == kNone || process_.CallerId(thread) != process_.CallerId(call.thread)) continue;
      if (calls_[last].end_ns <= call.start_ns &&
          (call.after == kNone || calls_[last].end_ns > calls_[call.after].end_ns)) {
        call.after = last;
      }
    }
    return true;
  }

  uint32_t Tail(uint32_t stream) const {
    return stream == kNone || process_.streams[stream].tasks.empty()
               ? kNone
               : process_.streams[stream].tasks.back();
  }

  // The last task launched so far into a stream that had ended by then.
  uint32_t EndedBy(uint32_t stream, int64_t time_ns) const {
    const std::vector<uint32_t>& list = process_.streams[stream].tasks;
    const auto ended = [&](uint32_t task) { return tasks_[task].end_ns <= time_ns; };
    size_t from = list.size(), to = list.size();
    for (size_t step = 1; from > 0 && !ended(list[from - 1]); step *= 2) {
      to = from - 1;
      from -= std::min(from, step);
    }
    while (from < to) {
      const size_t middle = from + (to - from) / 2;
      if (ended(list[middle])) {
        from = middle + 1;
      } else {
        to = middle;
      }
    }
    return from == 0 ? kNone : list[from - 1];
  }

  // The last task to end within (from_ns, to_ns], outside the stream of `waiter`.
  uint32_t LastToEnd(int64_t from_ns, int64_t to_ns, const Task* waiter = nullptr,
                     bool of_its_kind = false) const {
    const uint32_t except = waiter != nullptr ? waiter->stream : kNone;
    uint32_t last = kNone;
    for (const uint32_t stream : recent_) {
      if (stream == except || streams_[stream].end_ns <= from_ns) continue;
      const uint32_t task = EndedBy(stream, to_ns);
      if (task == kNone || tasks_[task].end_ns <= from_ns) continue;
      if (of_its_kind &&
          (tasks_[task].kind != waiter->kind || tasks_[task].start_ns >= waiter->start_ns)) {
        continue;
      }
      from_ns = tasks_[task].end_ns;
      last = task;
    }
    return last;
  }

  // What held up a task that was free to start: best, another on the same engine.
  uint32_t Blocker(const Task& task, int64_t free_ns) const {
    const int64_t from_ns = std::max(free_ns, task.start_ns - kWakeNs);
    const int64_t drain_ns = task.computes() ? task.duration_ns() / 4 : 0;
    const uint32_t rival = LastToEnd(from_ns, task.start_ns + drain_ns + kSkewNs, &task, true);
    return rival != kNone ? rival : LastToEnd(from_ns, task.start_ns + kSkewNs, &task);
  }

  uint32_t SlotOf(uint32_t task) {
    if (tasks_[task].slot == kNone) tasks_[task].slot = process_.slots++;
    return tasks_[task].slot;
  }

  // Work that outlasted the call cannot have been waited for.
  void Await(ApiCall& call, uint32_t task) {
    if (task == kNone || tasks_[task].end_ns > call.end_ns + kSkewNs) return;
    if (call.wait == kNone) {
      call.wait = static_cast<uint32_t>(process_.waits.size());
      process_.waits.push_back({-kNever, static_cast<uint32_t>(process_.awaited.size()), 0});
    }
    Wait& wait = process_.waits.back();
    wait.until_ns = std::max(wait.until_ns, std::min(tasks_[task].end_ns, call.end_ns));
    ++wait.count;
    process_.awaited.push_back(SlotOf(task));
  }

  void AwaitAll(ApiCall& call, int64_t device) {
    for (const uint32_t stream : recent_) {
      if ((device == kNull || process_.streams[stream].device == device) &&
          next_task_ - Tail(stream) < kForgottenTasks) {
        Await(call, Tail(stream));
      }
    }
  }

  uint32_t StreamOf(const SyncTarget& target) const {
    for (const int64_t device : {target.device, kNever}) {
      const auto found = stream_indexes_.find({device, target.stream});
      if (found != stream_indexes_.end()) return found->second;
    }
    return kNone;
  }

  // The id of the stream that a thread last used.
  int64_t UsualStream(const ApiCall& call) const {
    const uint32_t stream = threads_[call.thread].stream;
    return stream == kNone ? kNull : process_.streams[stream].id;
  }

  // With the id of its stream.
  std::pair<int64_t, Hold> HoldOf(uint32_t index, uint32_t correlation) const {
    const auto found = has_stall_rows_ ? syncs_.find({correlation}) : syncs_.end();
    const CallKind kind = found != syncs_.end() ? found->second.stall : calls_[index].kind;
    // A prefetch keeps its stream busy, and leaves no record of that.
    if (kind == CallKind::kLaunch &&
        (next_task_ == process_.called_tasks || tasks_[next_task_].call != index) &&
        Matches("*MemPrefetch*", job_.selection.trace().text(calls_[index].name).view)) {
      return {UsualStream(calls_[index]), {index, Cause::kCopy}};
    }
    if (kind != CallKind::kHostFunction && kind != CallKind::kValueWait) return {};
    return {found != syncs_.end() ? found->second.stream : UsualStream(calls_[index]),
            {index, kind == CallKind::kValueWait ? Cause::kValueWait : Cause::kHostFunction}};
  }

  // A sync that outlasted all the work that it waited for was waiting for what held its stream.
  void EndHold(ApiCall& call, const SyncTarget& target) {
    const Hold hold = call.kind == CallKind::kDeviceSync ? holds_.TakeAny()
                      : call.kind == CallKind::kEventSync && target.record != kNull
                          ? holds_.TakeOfRecord(target.record)
                          : holds_.Take(OrElse(target.stream, UsualStream(call)));
    const int64_t done_ns = call.wait == kNone ? call.start_ns : process_.waits.back().until_ns;
    if (call.end_ns - std::max(call.start_ns, done_ns) <= kWakeNs) return;
    call.behind_host_function = hold.cause == Cause::kHostFunction;
    call.behind_value = hold.cause == Cause::kValueWait;
  }

  // The last to end of all that has been launched on the device.
  uint32_t TailOfDevice(int64_t device) const {
    uint32_t last = kNone;
    for (const uint32_t stream : recent_) {
      if (device != kNull && process_.streams[stream].device != device) continue;
      if (last == kNone || tasks_[Tail(stream)].end_ns > tasks_[last].end_ns) last = Tail(stream);
    }
    return last;
  }

  void TellToWait(uint32_t stream, uint32_t recorded) {
    streams_[stream].told_to_wait = true;
    if (recorded != kNone) streams_[stream].waits_for.push_back(recorded);
  }

  void FindSyncWaits(ApiCall& call, uint32_t correlation) {
    const auto found = syncs_.find({correlation});
    const SyncTarget target =
        found != syncs_.end() ? found->second : SyncTarget{kNull, kNull, kNull};
    const uint32_t stream = target.stream == kNull ? kNone : StreamOf(target);
    const auto record = records_.find({target.record});
    const uint32_t recorded = record == records_.end() ? kNone : record->second;
    switch (call.kind) {
      case CallKind::kRecord:
        holds_.OnRecord(correlation, target.stream);
        if (const uint32_t last = call.of_context ? TailOfDevice(target.device) : Tail(stream);
            last != kNone) {
          records_[{correlation}] = last;
        }
        return;
      case CallKind::kStreamWait:
        holds_.Put(target.stream, holds_.TakeOfRecord(target.record));
        if (stream != kNone) TellToWait(stream, recorded);
        if (call.of_context) {
          for (const uint32_t each : recent_) TellToWait(each, recorded);
        }
        return;
      case CallKind::kDeviceSync: AwaitAll(call, target.device); break;
      case CallKind::kStreamSync:
        Await(call, Tail(target.stream == kNull ? threads_[call.thread].stream : stream));
        break;
      default: Await(call, recorded);
    }
    // A default stream also waits for the others, and an event may follow a stream's wait.
    const int64_t known_ns = call.wait == kNone ? call.start_ns : process_.waits.back().until_ns;
    if (call.wait == kNone || call.end_ns - known_ns > kWakeNs) {
      Await(call, LastToEnd(std::max(known_ns, call.start_ns), call.end_ns));
    }
    EndHold(call, target);
    call.ends_upload =
        threads_[call.thread].uploaded && process_.GapBefore(call) <= process_.typical.long_gap_ns;
  }

  void FindCopyWaits(ApiCall& call, const Task& copy) {
    if (call.asynchronous && !copy.pageable) return;
    const bool inlined = copy.kind == TaskKind::kUpload && copy.size <= kStagedBytes;
    // A large pageable upload returns when its last piece has been staged.
    call.blocking = copy.pageable && !inlined
                        ? copy.start_ns < call.end_ns
                        : copy.end_ns <= call.end_ns + kSkewNs && !(inlined && copy.pageable);
    const uint32_t before = Tail(copy.stream);
    if (!call.blocking && before != kNone && tasks_[before].end_ns > call.start_ns &&
        call.duration_ns() > 4 * process_.typical.launch_ns) {
      Await(call, before);
    }
  }

  void FindWaits(ApiCall& call, uint32_t correlation, const Task* task) {
    if (call.kind >= CallKind::kDeviceSync && call.kind <= CallKind::kStreamWait) {
      FindSyncWaits(call, correlation);
    } else if (call.kind == CallKind::kCopy && task != nullptr) {
      FindCopyWaits(call, *task);
    } else if (task != nullptr) {
      // As under CUDA_LAUNCH_BLOCKING, or on a device that is the calling thread.
      call.blocking = task->end_ns <= call.end_ns && task->duration_ns() > kLateNs &&
                      task->duration_ns() > call.duration_ns() / 2;
    } else if (call.kind == CallKind::kFree && !call.asynchronous) {
      AwaitAll(call, kNull);
    }
    const uint32_t stream = threads_[call.thread].stream;
    if (call.wait != kNone || call.blocking || stream == kNone ||
        call.duration_ns() <= 2 * process_.typical.launch_ns) {
      return;
    }
    const std::vector<uint32_t>& queue = process_.streams[stream].tasks;
    if (call.kind != CallKind::kLoad && call.kind != CallKind::kAllocate &&
        queue.size() > kDeepQueue &&
        tasks_[queue[queue.size() - kDeepQueue]].end_ns > call.end_ns) {
      Await(call, LastToEnd(call.start_ns, call.end_ns));
      call.queue_full = call.wait != kNone;
    }
  }

  void FindWaitBefore(ApiCall& call) {
    ThreadState& thread = threads_[call.thread];
    const uint32_t last = Tail(thread.stream);
    if (call.kind == CallKind::kHostFunction) return thread.in_flight.OnHostFunction(last);
    if (!thread.in_flight.used() || last == kNone || call.wait != kNone || call.blocking ||
        call.is_sync())
      return;
    const int64_t gap_ns = process_.GapBefore(call);
    const Key<2> point{call.name, tasks_[last].name};
    if (thread.in_flight.IsDeep(process_, call.start_ns))
      Await(call, LastToEnd(call.start_ns - gap_ns, call.start_ns));
    if (call.wait == kNone) return thread.in_flight.NoteOwnTime(point, gap_ns);
    call.queue_full = true;
    process_.waits.back().before_call_ns =
        gap_ns - std::min(gap_ns, thread.in_flight.OwnTime(point, process_.typical.launch_ns));
  }

  void Enqueue(ApiCall& call, const Hold& of_graph) {
    const uint32_t index = next_task_++;
    Task& task = tasks_[index];
    StreamState& stream = streams_[task.stream];
    if (task.computes()) {
      ++process_.kernels;
      NoteFirstLaunch(call, task);
    }
    int64_t ready_ns = std::max(stream.end_ns, std::min(call.end_ns, task.start_ns));
    if (call.blocking && stream.end_ns > call.start_ns) ready_ns = stream.end_ns;
    const auto depend = [&](uint32_t after) {
      if (after == kNone) return;
      SlotOf(after);
      const int64_t end_ns = std::min(tasks_[after].end_ns, task.start_ns);
      process_.edges.push_back({index, after, tasks_[after].end_ns - end_ns});
      task.has_edges = true;
      ready_ns = std::max(ready_ns, end_ns);
    };
    if (stream.told_to_wait) {
      for (const uint32_t after : stream.waits_for) {
        if (tasks_[after].end_ns <= task.start_ns + kSkewNs) depend(after);
      }
      stream.waits_for.clear();
      task.after_wait = std::exchange(stream.told_to_wait, false);
    }
    const int64_t free_ns = call.blocking ? std::max(stream.end_ns, call.start_ns) : ready_ns;
    Hold hold = holds_.Take(process_.streams[task.stream].id);
    if (of_graph.call != kNone) hold = of_graph;
    // Another stream's work may write the value, or be a graph's other branch.
    const bool surely_held = hold.cause == Cause::kHostFunction && !task.in_graph;
    if (task.start_ns - free_ns > kLateNs && !surely_held) depend(Blocker(task, free_ns));

    const int64_t delay_ns = task.start_ns - ready_ns;
    if (hold.call != kNone && delay_ns > (surely_held || !task.has_edges ? kLateNs : kWakeNs)) {
      task.stalled = true;
      process_.stalls.push_back({index, hold.call, hold.cause, delay_ns});
    } else if (ready_ns == stream.end_ns && delay_ns >= 0 && delay_ns < 10 * kLateNs) {
      (task.in_graph ? graph_turnarounds_ : turnarounds_[Index(stream.last_kind)][Index(task.kind)])
          .Add(delay_ns);
    } else if (process_.began_earlier && Tail(task.stream) == kNone) {
      // It may have waited for work that the model lacks, so its delay is no latency.
      process_.busy_until_ns = process_.span.start_ns;
    } else if (delay_ns > kNoLatencyNs && index == 0) {
      process_.busy_until_ns = task.start_ns;
    } else if (ready_ns == call.end_ns && delay_ns <= kNoLatencyNs) {
      latencies_[Index(task.kind)].Add(delay_ns);
    }
    process_.streams[task.stream].busy_ns += Overlap(task, {stream.end_ns, kNever});
    stream.end_ns = std::max(stream.end_ns, task.end_ns);
    stream.last_kind = task.kind;
    process_.called_span.start_ns = std::min(process_.called_span.start_ns, task.start_ns);
    process_.streams[task.stream].tasks.push_back(index);
    if (std::exchange(stream.recent, true)) return;
    recent_.push_back(task.stream);
    if (recent_.size() <= kRecentStreams) return;
    streams_[recent_.front()].recent = false;
    recent_.erase(recent_.begin());
  }

  // A kernel's code is loaded at its first launch.
  void NoteFirstLaunch(ApiCall& call, Task& task) {
    if (task.name >= launched_.size()) launched_.resize(task.name + 1);
    if (launched_[task.name]) return;
    launched_[task.name] = true;
    if (job_.in_parts && LaunchedInEarlierPart(task)) return;
    task.first_of_name = true;
    if (!call.queue_full && !call.blocking &&
        call.duration_ns() > 50'000 + 10 * process_.typical.launch_ns) {
      call.kind = CallKind::kLoad;
    }
  }

  bool LaunchedInEarlierPart(const Task& task) {
    // With more names than this, nearly every launch is a first one anyway.
    constexpr size_t kMostNames = 500'000;
    KeyMap<2, int64_t>& firsts = job_.first_launches;
    const Key<2> key{process_.number, task.name};
    if (firsts.size() >= kMostNames && !firsts.contains(key)) return false;
    int64_t& first_ns = firsts.try_emplace(key, kNever).first.value();
    first_ns = std::min(first_ns, task.call_start_ns);
    return first_ns < task.call_start_ns;
  }

  void Finish() {
    for (uint32_t stream = 0; stream < streams_.size(); ++stream) {
      if (Tail(stream) != kNone) process_.called_span.Include(streams_[stream].end_ns);
    }
    process_.end_ns = process_.called_span.end_ns;
    for (size_t i = 0; i < threads_.size(); ++i) {
      if (!process_.threads[i].uses_gpu) continue;
      process_.end_ns = std::max(process_.end_ns, calls_[threads_[i].last_call].end_ns);
    }

    TypicalTimes& typical = process_.typical;
    const int64_t usual_ns = turnarounds_[0][0].Average(1'000);
    typical.graph_turnaround_ns = graph_turnarounds_.Average(usual_ns);
    for (size_t kind = 0; kind < kTaskKinds; ++kind) {
      typical.latency_ns[kind] = latencies_[kind].Median(latencies_[0].Median(0));
      for (size_t first = 0; first < kTaskKinds; ++first) {
        typical.turnaround_ns[first][kind] = turnarounds_[first][kind].Average(usual_ns);
      }
    }
    for (uint32_t i = process_.called_tasks; i < tasks_.size(); ++i) {
      process_.streams[tasks_[i].stream].tasks.push_back(i);
    }
    for (Stream& stream : process_.streams) {
      SortNearlySorted(stream.tasks, [&](uint32_t left, uint32_t right) {
        return tasks_[left].start_ns < tasks_[right].start_ns;
      });
    }
  }

  JobInfo& job_;
  Process& process_;
  std::vector<ApiCall>& calls_;
  std::vector<Task>& tasks_;
  const SyncTargets& syncs_;
  std::vector<ThreadState> threads_;
  std::vector<StreamState> streams_;
  KeyMap<2, uint32_t> stream_indexes_;  // By device and id; kNever stands for any device.
  std::vector<uint32_t> recent_;
  KeyMap<1, uint32_t> records_;  // The task before each, by correlation.
  std::vector<bool> launched_;   // By name.
  uint32_t next_task_ = 0;
  bool has_stall_rows_ = false;
  StreamHolds holds_;

  uint32_t last_gpu_call_ = kNone;
  std::array<Quantiles, kTaskKinds> latencies_;
  std::array<std::array<Quantiles, kTaskKinds>, kTaskKinds> turnarounds_;
  Quantiles graph_turnarounds_;
};

}  // namespace

void Link(JobInfo& job, Process& process, const SyncTargets& syncs) {
  Linker(job, process, syncs).Run();
}

}  // namespace wg::model
