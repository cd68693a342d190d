// The API calls and GPU work of a job, and what each waited for. The idle causes, the steps and the
// replay all read this model. It is held in memory, since every piece of advice replays it. That
// takes about 45 bytes an event, so the structs are kept small. job.h makes the models of a trace.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "model/job/part.h"
#include "model/job/places.h"
#include "model/numbers.h"
#include "model/observed_time.h"
#include "model/ranks/links.h"
#include "model/selection.h"

namespace wg::model {

inline constexpr uint32_t kNone = UINT32_MAX;

enum class Cause : uint8_t {
  kModuleLoad,
  kSync,
  kCopy,
  kAllocation,
  kLaunch,
  kHost,
  kDependency,
  kHostFunction,
  kValueWait,
  kProfiler,
  kUnknown,
  kUnobserved  // Not idle time: the device may have been busy.
};
inline constexpr std::array<std::string_view, 12> kCauseNames = {
    "module_load", "sync",          "copy",       "allocation", "launch",  "host",
    "dependency",  "host_function", "value_wait", "profiler",   "unknown", "unobserved"};
inline std::string_view NameOf(Cause cause) { return kCauseNames[static_cast<size_t>(cause)]; }

enum class CallKind : uint8_t {
  kOther,
  kLaunch,
  kCopy,
  kDeviceSync,
  kStreamSync,
  kEventSync,
  kRecord,
  kStreamWait,
  kHostFunction,
  kValueWait,  // Or for a semaphore.
  kAllocate,
  kFree,
  kLoad  // Of a module or the driver itself.
};

// One of the program's own calls. Quick ones that neither launch nor wait count as host time.
struct ApiCall {
  int64_t start_ns;
  int64_t end_ns;
  uint32_t thread;  // Into Process::threads.
  uint32_t name;    // A text id.
  PlaceId place;
  uint32_t after;  // The call before it: its thread's, or that of a thread that handed over to it.
  uint32_t wait;   // Into Process::waits. Until the model is linked, part of the correlation.
  CallKind kind;
  bool asynchronous : 1 = false;        // By its name.
  bool blocking : 1 = false;            // It returns when its own task is done.
  bool queue_full : 1 = false;          // It waited for room behind earlier work.
  bool ends_upload : 1 = false;         // A sync that makes the upload before it a blocking one.
  bool of_context : 1 = false;          // It records or waits for an event in all streams at once.
  bool follows_unobserved : 1 = false;  // Since the call before it began.
  // A sync whose stream was held up by one of these.
  bool behind_host_function : 1 = false;
  bool behind_value : 1 = false;
  // A sync that was no call: the thread waited for a host function. A kEventSync is the rest of
  // one.
  bool unseen : 1 = false;
  bool of_mpi : 1 = false;  // It communicates, and is no call of a GPU's API.

  int64_t duration_ns() const { return end_ns - start_ns; }
  bool is_sync() const { return kind >= CallKind::kDeviceSync && kind <= CallKind::kEventSync; }
};

enum class TaskKind : uint8_t { kKernel, kUpload, kDownload, kOtherCopy, kMemset, kGraph };
inline constexpr size_t kTaskKinds = 6;

// A piece of timed work on a device. A kernel that starts early, by programmatic dependent launch,
// begins here when the kernel that it waits for ends.
struct Task {
  int64_t start_ns;
  int64_t end_ns;
  int64_t call_start_ns;  // kNever if unknown.
  uint32_t call;          // Or kNone. Until the model is linked, the loader's number of its thread.
  uint32_t name;          // A text id.
  uint32_t stream;        // Into Process::streams.
  uint32_t slot;          // Numbers the tasks that something waits for; else kNone.
  float size;             // Blocks or bytes; 0 if unknown.
  TaskKind kind;
  bool pageable : 1 = false;
  bool in_graph : 1 = false;
  bool first_of_name : 1 = false;
  bool has_edges : 1 = false;
  bool after_wait : 1 = false;  // Its stream was told to wait for an event.
  bool stalled : 1 = false;     // It is in Process::stalls.

  int64_t duration_ns() const { return end_ns - start_ns; }
  bool computes() const { return kind == TaskKind::kKernel || kind == TaskKind::kGraph; }
  bool crosses_bus() const { return kind == TaskKind::kUpload || kind == TaskKind::kDownload; }
};

// What a call waited for, or would have if the device had been slower.
struct Wait {
  int64_t until_ns;  // When the last of that ended.
  uint32_t first;    // Into Process::awaited.
  uint32_t count;
  int64_t before_call_ns = 0;  // How much of the host time before the call was waiting too.
};

// `task` cannot start before `after`, which is in another stream, has ended.
struct Edge {
  uint32_t task;
  uint32_t after;
  int64_t overlap_ns;  // But a kernel starts as the last blocks of the one before it drain.
};

// `task` started late because its stream had been told to wait for something outside the device.
struct Stall {
  uint32_t task;
  uint32_t call;  // That told it so.
  Cause cause;
  int64_t duration_ns;
};

// A time in which a thread ran the profiler's code or loaded a module.
struct Pause {
  int64_t start_ns;
  int64_t end_ns;
  Cause cause;
};

// The time that the profiler took before a call and inside it.
struct CallOverhead {
  uint32_t call;
  int64_t gap_ns;
  int64_t own_ns;
};

struct Thread {
  int64_t id;
  bool uses_gpu = false;      // It launches work or waits for it.
  std::vector<Pause> pauses;  // Sorted, and not overlapping.
  // A worker of XLA's pool only copies for the thread that launches the kernels, and else sleeps.
  int64_t works_for = kNull;
};

struct Stream {
  int64_t device;
  int64_t id;
  std::vector<uint32_t> tasks;  // In order of their starts.
  int64_t busy_ns = 0;
};

// A call that advice may be about, such as a sync, a copy or an allocation.
struct NotableCall {
  uint32_t call;
  uint32_t first_task;  // Its own, or the next to be launched.
  uint32_t kernels_before;
};

// How long things usually take in one process, measured on its own events.
struct TypicalTimes {
  bool of_framework = false;  // The gaps between launches are those of an interpreter.
  int64_t launch_ns = 0;      // A launch call.
  int64_t long_gap_ns = 0;    // More host time than this between calls is not mere dispatch.
  std::array<int64_t, kTaskKinds> latency_ns{};  // From a call's return to its task's start.
  // Between queued tasks, by the kinds of the first and second.
  std::array<std::array<int64_t, kTaskKinds>, kTaskKinds> turnaround_ns{};
  int64_t graph_turnaround_ns = 0;
};

// The profiler's costs that the trace gives only as totals; all but the first are for one event.
struct ProfilerCosts {
  int64_t start_up_ns = 0;
  int64_t launch_ns = 0;
  int64_t call_ns = 0;
  int64_t graph_node_ns = 0;
  int64_t task_gap_ns = 0;               // On the device, between queued tasks.
  int64_t detail_ns = 0;                 // Stacks and operators, for a call that has them.
  std::vector<TimeSpan> detail_windows;  // When calls had them; if empty, always.
};

// How a thread waits with no call, after one kernel. unseen_waits.cpp finds it.
struct UnseenWait {
  bool happens = false;
  PlaceId place = kNowhere;
  double share_before = 0;   // Of the time until the work ends: the host's own work comes first.
  double share_waiting = 0;  // Of the time until the thread's next call.
};

// What the long gaps between calls at two places are mostly like.
struct UsualGap {
  PlaceId place = kNowhere;  // If CPU samples tell.
  int64_t median_ns = 0;
};

struct Process {
  int64_t number = kNull;
  double weight = 1;           // In a sample: how many times each of its events counts.
  bool began_earlier = false;  // Its first call here is not its first.
  std::vector<Thread> threads;
  std::vector<Stream> streams;
  std::vector<ApiCall> calls;  // In order of their starts, which is an order of cause and effect.
  std::vector<Task> tasks;     // In the order of their calls; those with none come last.
  uint32_t called_tasks = 0;
  TimeSpan span;             // Of its tasks.
  TimeSpan called_span;      // Of those that have a call.
  int64_t end_ns = -kNever;  // Of those and of the threads that use the GPU.

  std::vector<Wait> waits;
  std::vector<uint32_t> awaited;                 // Slots.
  std::vector<Edge> edges;                       // By task.
  std::vector<Stall> stalls;                     // By task.
  std::vector<CallOverhead> overheads;           // By call.
  std::vector<RankLink> task_links, call_links;  // By index. Only `explain` fills them.
  HostActivity host;
  const TimeSpans* unobserved = nullptr;
  // If its first task was very late: the device was still busy with what came before the model.
  int64_t busy_until_ns = -store::kMaxTimeNs;
  uint32_t slots = 0;
  uint32_t kernels = 0;  // Whole graphs among them.

  // All calls but launches of kernels, records and stream waits; and any after a long gap.
  std::vector<NotableCall> notable_calls;
  KeyMap<2, UsualGap> usual_gaps;  // By the places of the two calls.
  // The places of calls that launch nothing, as the detail windows show them.
  KeyMap<3, PlaceId> sampled_places;
  KeyMap<2, UnseenWait> unseen_waits;  // By the thread's id and the kernel's name.
  KeyMap<1, int64_t> works_for;        // As in Thread, by the thread's id.
  TypicalTimes typical;
  ProfilerCosts cost;

  std::span<const Task> called() const { return std::span(tasks).first(called_tasks); }
  // Those of a stream's tasks that start before a time.
  std::span<const uint32_t> TasksBefore(const Stream& stream, int64_t time_ns) const {
    const auto start_of = [&](uint32_t task) { return tasks[task].start_ns; };
    return {stream.tasks.begin(), std::ranges::lower_bound(stream.tasks, time_ns, {}, start_of)};
  }
  int64_t Weighted(int64_t amount) const {
    constexpr double kMost = 1e18;
    return weight == 1
               ? amount
               : std::llround(std::clamp(static_cast<double>(amount) * weight, -kMost, kMost));
  }
  // The host time between a call and the one before it.
  int64_t GapBefore(const ApiCall& call) const {
    return call.after == kNone ? 0 : call.start_ns - calls[call.after].end_ns;
  }
  // The id of the thread whose code ran before that thread's call.
  int64_t CallerId(uint32_t thread) const {
    return OrElse(threads[thread].works_for, threads[thread].id);
  }
  const Stall& StallOf(const Task& stalled) const {
    return *std::ranges::lower_bound(stalls, &stalled - tasks.data(), {}, &Stall::task);
  }
  // Whether a kernel of another stream ran on the device during the middle of `task`.
  bool RunsBesideKernel(const Task& task) const;
};

struct GapPlace {
  PlaceId id;
  bool follows;  // It is that of the call after the gap.
  PlaceId seen;  // From CPU samples or ranges alone.
};

// The time for which a model answers. What it holds beyond that is context.
struct Stretch {
  TimeSpan span{-kNever, kNever};
  int64_t horizon_ns = kNever, previous_horizon_ns = kNever;  // As in Part.

  // Each task belongs to one stretch: that of its launch, or the first whose model can hold it.
  bool Owns(const Task& task) const {
    const int64_t launch_ns = task.call_start_ns != kNever ? task.call_start_ns : task.start_ns;
    return launch_ns < span.end_ns && task.start_ns < horizon_ns &&
           (launch_ns >= span.start_ns || task.start_ns >= previous_horizon_ns);
  }
};

struct Model {
  std::string_view Text(uint32_t id) const { return selection.trace().text(id).view; }
  // Where the host was between `from_ns` and `call`. If nothing tells, it is the call's own place.
  GapPlace PlaceOfGap(const Process& process, const ApiCall& call, int64_t from_ns) const;

  const Selection& selection;
  const Places& places;
  TimeSpan run;
  TimeSpan span;  // From the first task's start to the last one's end.
  // Every process and rank with timed work, on one clock. A stretch also has those with none.
  std::vector<Process> processes;

  Part part;
  Stretch stretch;
  std::map<int64_t, int64_t> busy_before;  // By device: the end of its work in earlier stretches.
  // A sample joins separate pieces of the job. These are their ends in `processes`.
  std::vector<size_t> pieces;
  std::vector<RankMeeting> meetings;
  std::vector<RankSeat> seats;
};

}  // namespace wg::model
