#include <algorithm>
#include <optional>
#include <set>

#include "model/columns.h"
#include "model/job/build.h"
#include "model/job/call_meaning.h"
#include "model/job/large_vectors.h"
#include "model/work.h"

namespace wg::model {
namespace {

using store::TableId;

constexpr int64_t kQuickCallNs = 20'000;

// Rows come in runs of one process, thread and stream, so each lookup remembers the last.
class ProcessIndex {
 public:
  Process& Of(int64_t number) {
    if (process_ == nullptr || process_->number != number) {
      process_ = &processes[number];
      process_->number = number;
      thread_ = stream_ = kNone;
    }
    return *process_;
  }
  // These two are within the process of the last Of.
  uint32_t ThreadOf(int64_t id) {
    std::vector<Thread>& threads = process_->threads;
    if (thread_ != kNone && threads[thread_].id == id) return thread_;
    thread_ = threads_.try_emplace({process_->number, id}, threads.size()).first->second;
    if (thread_ == threads.size()) threads.push_back({id});
    return thread_;
  }
  uint32_t StreamOf(int64_t device, int64_t id) {
    std::vector<Stream>& streams = process_->streams;
    if (stream_ != kNone && streams[stream_].id == id && streams[stream_].device == device) {
      return stream_;
    }
    stream_ = streams_.try_emplace({process_->number, device, id}, streams.size()).first->second;
    if (stream_ == streams.size()) streams.push_back({device, id});
    return stream_;
  }

  std::map<int64_t, Process> processes;

 private:
  Process* process_ = nullptr;
  uint32_t thread_ = kNone, stream_ = kNone;
  KeyMap<2, uint32_t> threads_;
  KeyMap<3, uint32_t> streams_;
};

// Makes one wait of a thread's polls, if it did nothing else until they found the work ready. Most
// recordings have done so already, and then the wait is a single long poll.
class Polls {
 public:
  void OnOtherCall(int64_t process, uint32_t thread) { runs_[{process, thread}] = {}; }

  // Returns when the wait began, if this poll ends one.
  std::optional<int64_t> OnPoll(int64_t process, uint32_t thread, TimeSpan poll, int64_t result) {
    constexpr int64_t kNotReady = 600, kLongestPauseNs = 20'000'000, kLeastMisses = 3;
    const auto found = runs_.find({process, thread});
    if (found == runs_.end()) return std::nullopt;  // A watchdog, which launches nothing.
    Run& run = found.value();
    if (run.misses == 0 || poll.start_ns - run.span.end_ns > kLongestPauseNs) run = {poll};
    run.span.end_ns = poll.end_ns;
    if (result == kNotReady) {
      ++run.misses;
      return std::nullopt;
    }
    if (std::exchange(run.misses, 0) >= kLeastMisses) return run.span.start_ns;
    return result == 0 && poll.length_ns() >= kQuickCallNs ? std::optional(poll.start_ns)
                                                           : std::nullopt;
  }

 private:
  struct Run {
    TimeSpan span;
    int64_t misses = 0;
  };
  KeyMap<2, Run> runs_;
};

// In a CUDA stream, only programmatic dependent launch lets a kernel start before the last has
// ended. A source that does not say so may give a graph's branches one stream, so graphs are left
// out.
void SkipEarlyStarts(Process& process, const std::set<int64_t>& cuda_devices) {
  std::vector<TimeSpan> last(process.streams.size());
  for (Task& task : process.tasks) {
    if (task.kind != TaskKind::kKernel || task.in_graph) continue;
    TimeSpan& before = last[task.stream];
    if (task.end_ns <= before.end_ns) continue;
    const TimeSpan own{task.start_ns, task.end_ns};
    if (const Stream& stream = process.streams[task.stream];
        task.start_ns >= before.start_ns && task.start_ns < before.end_ns && stream.id != kNull &&
        cuda_devices.contains(stream.device)) {
      task.start_ns = before.end_ns;
    }
    before = own;
  }
}

// A runtime call's driver calls, where the source does not mark them.
void DropNested(Process& process) {
  std::vector<int64_t> busy_until(process.threads.size(), -kNever);
  std::erase_if(process.calls, [&](const ApiCall& call) {
    if (call.start_ns < busy_until[call.thread]) return true;
    busy_until[call.thread] = call.end_ns;
    return false;
  });
}

void LoadTaskChunk(const Selection& selection, const Part& part, store::ChunkReader& reader,
                   TableId table, const Reserver& reserver, ProcessIndex& index) {
  const auto column = [&](std::string_view name) { return Loaded(reader, table, name); };
  const auto names = column("name"), calls = column("call_start_ns"), starts = column("start_ns"),
             ends = column("end_ns"), devices = column("device"), streams = column("stream"),
             processes = column("process"), threads = column("thread"), graphs = column("graph"),
             xs = column("grid_x"), ys = column("grid_y"), zs = column("grid_z"),
             bytes = column("bytes"), directions = column("direction"),
             sources = column("source_memory"), destinations = column("destination_memory"),
             waits = column("waited_ns");
  const auto text = [&](int64_t id) {
    return selection.trace().text(static_cast<uint32_t>(id)).view;
  };
  const auto size = [](int64_t value) { return static_cast<float>(std::max<int64_t>(value, 0)); };
  for (size_t i = 0; i < reader.size(); ++i) {
    if (Elapsed(starts[i], ends[i]) == kNull ||
        !part.HoldsWork(OrElse(calls[i], starts[i]), starts[i], ends[i]) ||
        (table == TableId::copies && IsHostCopy(text(directions[i])))) {
      continue;
    }
    Process& process = index.Of(processes[i]);
    process.span = {std::min(process.span.start_ns, starts[i]),
                    std::max(process.span.end_ns, ends[i])};
    std::vector<Task>& tasks = process.tasks;
    if (tasks.empty()) reserver.Reserve(tasks, index.processes.size());
    Task task{.start_ns = starts[i],
              .end_ns = ends[i],
              .call_start_ns = OrElse(calls[i], kNever),
              .call = index.ThreadOf(threads[i]),
              .name = static_cast<uint32_t>(names[i]),
              .stream = index.StreamOf(devices[i], streams[i]),
              .slot = kNone,
              .size = 0,
              .kind = TaskKind::kKernel,
              .in_graph = graphs[i] != kNull && table != TableId::graphs};
    if (table == TableId::kernels) {
      task.size = size(xs[i]) * size(ys[i]) * size(zs[i]);
      task.start_ns += std::clamp<int64_t>(waits[i], 0, task.duration_ns());
    } else if (table == TableId::copies) {
      task.size = size(bytes[i]);
      task.kind = text(directions[i]) == "HtoD"   ? TaskKind::kUpload
                  : text(directions[i]) == "DtoH" ? TaskKind::kDownload
                                                  : TaskKind::kOtherCopy;
      task.pageable = text(sources[i]) == "pageable" || text(destinations[i]) == "pageable";
    } else {
      task.kind = table == TableId::memsets ? TaskKind::kMemset : TaskKind::kGraph;
    }
    tasks.push_back(task);
  }
}

// The GPU's calls inside one are dropped as nested, and their work becomes its own.
void AddMpiCalls(const Selection& selection, const Part& part, ProcessIndex& index) {
  part.Scan<store::CollectiveRow>(selection, [&](const store::CollectiveRow& row) {
    if (row.library != "mpi" || !part.HoldsCall(row.start_ns, row.end_ns)) return;
    std::vector<ApiCall>& calls = index.Of(row.process).calls;
    calls.push_back({.start_ns = row.start_ns,
                     .end_ns = row.end_ns,
                     .thread = index.ThreadOf(row.thread),
                     .name = row.name.id,
                     .place = kNowhere,
                     .after = kNone,
                     .wait = kNone,
                     .kind = CallKind::kOther,
                     .of_mpi = true});
  });
}

}  // namespace

std::map<int64_t, Process> LoadCalls(JobInfo& job, const Part& part) {
  const Selection& selection = job.selection;
  constexpr TableId kTable = TableId::api_calls;
  const store::Trace& trace = selection.trace();
  const auto chunks = part.Chunks(selection, kTable);
  const Reserver reserver(trace, chunks);
  const bool has_polls = job.has_polls;
  Polls polls;
  ProcessIndex index;
  store::ChunkReader reader(trace);
  for (const store::Chunk* chunk : chunks) {
    selection.Load(
        reader, *chunk,
        ColumnsNamed(kTable, {"name", "start_ns", "end_ns", "process", "thread", "correlation",
                              "depth", "stack", "role", has_polls ? "result" : ""}));
    const auto column = [&](std::string_view name) { return Loaded(reader, kTable, name); };
    const auto names = column("name"), starts = column("start_ns"), ends = column("end_ns"),
               processes = column("process"), threads = column("thread"),
               correlations = column("correlation"), depths = column("depth"),
               stacks = column("stack"), roles = column("role");
    const auto results = has_polls ? column("result") : std::span<const int64_t>();
    for (size_t i = 0; i < reader.size(); ++i) {
      if (starts[i] == kNull || !part.HoldsCall(starts[i], std::max(ends[i], starts[i]))) continue;
      const auto name = static_cast<uint32_t>(names[i]);
      const CallMeaning meaning = MeaningOf(static_cast<store::CallRole>(roles[i]));
      const CallKind kind = meaning.kind;
      const int64_t end_ns = std::max(ends[i], starts[i]);
      if ((kind == CallKind::kOther || kind == CallKind::kLoad) &&
          end_ns - starts[i] < kQuickCallNs) {
        continue;
      }
      if (depths[i] > 0) {
        // The first runtime call of any kind creates the context.
        if (kind != CallKind::kLoad) continue;
        Process& process = index.Of(processes[i]);
        const uint32_t thread = index.ThreadOf(threads[i]);
        process.threads[thread].pauses.push_back({starts[i], end_ns, Cause::kModuleLoad});
        continue;
      }
      std::vector<ApiCall>& calls = index.Of(processes[i]).calls;
      const uint32_t thread = index.ThreadOf(threads[i]);
      std::optional<int64_t> start_ns = starts[i];
      if (meaning.polls) {
        start_ns = polls.OnPoll(processes[i], thread, {starts[i], end_ns}, results[i]);
      } else if (has_polls) {
        polls.OnOtherCall(processes[i], thread);
      }
      if (!start_ns) continue;
      if (calls.empty()) reserver.Reserve(calls, index.processes.size());
      calls.push_back(
          {.start_ns = *start_ns,
           .end_ns = end_ns,
           .thread = thread,
           .name = name,
           .place = stacks[i] == kNull ? kNowhere : job.places.OfStack(processes[i], stacks[i]),
           .after = kNone,
           .wait = static_cast<uint32_t>(correlations[i]),
           .kind = kind,
           .asynchronous = meaning.asynchronous,
           .of_context = meaning.of_context});
    }
  }
  if (job.has_mpi) AddMpiCalls(selection, part, index);
  for (auto& [number, process] : index.processes) {
    // Of two that begin together, one with no duration came first and else the longer is outside.
    SortNearlySorted(process.calls, [](const ApiCall& left, const ApiCall& right) {
      if (left.start_ns != right.start_ns) return left.start_ns < right.start_ns;
      return right.duration_ns() != 0 && (left.duration_ns() == 0 || left.end_ns > right.end_ns);
    });
    DropNested(process);
  }
  return std::move(index.processes);
}

std::vector<const store::Chunk*> WorkChunks(const Selection& selection, const Part& part) {
  std::vector<const store::Chunk*> chunks;
  for (const TableId table : kWorkTables) {
    std::ranges::copy(part.Chunks(selection, table), std::back_inserter(chunks));
  }
  return chunks;
}

std::map<int64_t, Process> LoadTasks(const JobInfo& job, const Part& part) {
  const Selection& selection = job.selection;
  const auto chunks = WorkChunks(selection, part);
  const Reserver reserver(selection.trace(), chunks);
  ProcessIndex index;
  store::ChunkReader reader(selection.trace());
  for (const store::Chunk* chunk : chunks) {
    selection.Load(
        reader, *chunk,
        ColumnsNamed(chunk->table,
                     {"name", "call_start_ns", "start_ns", "end_ns", "device", "stream", "process",
                      "thread", "graph", "grid_x", "grid_y", "grid_z", "bytes", "direction",
                      "source_memory", "destination_memory", "waited_ns"}));
    LoadTaskChunk(selection, part, reader, chunk->table, reserver, index);
  }
  for (auto& [number, process] : index.processes) {
    SortNearlySorted(process.tasks, [](const Task& left, const Task& right) {
      return left.call_start_ns != right.call_start_ns ? left.call_start_ns < right.call_start_ns
                                                       : left.start_ns < right.start_ns;
    });
    SkipEarlyStarts(process, job.cuda_devices);
  }
  return std::move(index.processes);
}

std::map<int64_t, SyncTargets> LoadSyncs(JobInfo& job, const Part& part) {
  const Selection& selection = job.selection;
  using store::SyncRow;
  const auto low_bits = [](int64_t correlation) -> int64_t {
    return correlation == kNull ? kNull : static_cast<uint32_t>(correlation);
  };
  std::map<int64_t, SyncTargets> syncs;
  // Some sources give a record no time, which a filter on time would drop.
  const Selection at_any_time = selection.Without(kByTime);
  const TimeSpan window = selection.window().ClippedTo(part.span);
  store::ChunkReader reader(selection.trace());
  for (const store::Chunk* chunk : at_any_time.Chunks(SyncRow::kTable)) {
    const bool outside = chunk->max_ns < window.start_ns || chunk->min_ns > window.end_ns;
    if (outside) {
      const auto [lacks_times, is_new] = job.syncs_lack_times.try_emplace(chunk);
      if (is_new) lacks_times->second = job.LacksTimes(reader, *chunk);
      if (!lacks_times->second) continue;
    }
    at_any_time.ScanChunk<SyncRow>(
        reader, *chunk,
        store::Columns(&SyncRow::kind, &SyncRow::device, &SyncRow::stream, &SyncRow::process,
                       &SyncRow::correlation, &SyncRow::record_correlation),
        [&](const SyncRow& row) {
          if (row.correlation == kNull) return;
          const CallKind stall = row.kind == "host function" ? CallKind::kHostFunction
                                 : row.kind == "value" || row.kind == "semaphore"
                                     ? CallKind::kValueWait
                                     : CallKind::kOther;
          syncs[row.process][{low_bits(row.correlation)}] = {
              row.device, row.stream, low_bits(row.record_correlation), stall};
        });
  }
  return syncs;
}

}  // namespace wg::model
