#include "model/job/idle.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "collectives/operation.h"

namespace wg::model {
namespace {

constexpr int64_t kLongestLatencyNs = 100'000;
constexpr int64_t kLongestRefillNs = 1'000'000;

Cause CauseOf(const ApiCall& call) {
  if (call.of_mpi) return Cause::kDependency;
  if (call.behind_host_function) return Cause::kHostFunction;
  if (call.behind_value) return Cause::kValueWait;
  switch (call.kind) {
    case CallKind::kCopy: return Cause::kCopy;
    case CallKind::kDeviceSync:
    case CallKind::kStreamSync:
    case CallKind::kEventSync: return call.ends_upload ? Cause::kCopy : Cause::kSync;
    case CallKind::kAllocate:
    case CallKind::kFree: return Cause::kAllocation;
    case CallKind::kLoad: return Cause::kModuleLoad;
    case CallKind::kOther: return Cause::kHost;
    default: return Cause::kLaunch;
  }
}

bool EmptiesQueue(const ApiCall& call) {
  return call.blocking || call.is_sync() || (call.wait != kNone && !call.queue_full);
}

// Splits one gap into pieces with one cause each, from its end backwards.
class GapSplitter {
 public:
  explicit GapSplitter(const Model& model) : model_(model) {}

  // The host's part of [from_ns, to_ns), which ends in or after the call `last`.
  void WalkHost(const Process& process, uint32_t last, int64_t from_ns, int64_t to_ns) {
    const PlaceId launch_place = process.calls[last].place;
    const ApiCall* drain = nullptr;
    size_t after_drain = 0;
    for (const ApiCall* call = &process.calls[last];; call = &process.calls[call->after]) {
      if (drain == nullptr && call != &process.calls[last] && EmptiesQueue(*call)) {
        drain = call;
        after_drain = pieces_.size();
      }
      const Cause cause = CauseOf(*call);
      const bool routine =
          cause == Cause::kLaunch ||
          (call->kind == CallKind::kCopy && call->asynchronous && !EmptiesQueue(*call) &&
           call->duration_ns() <= process.typical.long_gap_ns);
      AddHost(process, call->thread, std::max(from_ns, call->start_ns), to_ns,
              routine ? Cause::kLaunch : cause, routine ? launch_place : call->place);
      to_ns = std::min(to_ns, call->start_ns);
      if (to_ns <= from_ns) break;
      if (call->start_ns < model_.part.span.start_ns) {  // The calls before it are out of reach.
        Add({from_ns, to_ns, Cause::kUnknown, false, kNowhere, process.number, kNull});
        break;
      }

      const int64_t gap_ns = process.GapBefore(*call);
      const int64_t start_ns =
          call->after == kNone ? from_ns : std::max(from_ns, call->start_ns - gap_ns);
      if (call->after != kNone && gap_ns <= process.typical.long_gap_ns) {
        AddHost(process, call->thread, start_ns, to_ns, Cause::kLaunch, launch_place);
      } else if (start_ns < to_ns) {
        AddLongGap(process, *call, start_ns, to_ns);
      }
      to_ns = std::min(to_ns, start_ns);
      if (to_ns <= from_ns) break;
    }
    if (drain != nullptr) ChargeRefill(process, *drain, after_drain);
  }

  void OfGap(const Process& process, uint32_t index, int64_t from_ns) {
    const Task& task = process.tasks[index];
    if (task.call == kNone) {
      return Add({from_ns, task.start_ns, Cause::kUnknown, true, kNowhere, process.number, kNull});
    }
    const ApiCall& call = process.calls[task.call];
    const int64_t handed_ns = std::clamp(call.end_ns, from_ns, task.start_ns);
    const auto add = [&](int64_t start_ns, int64_t end_ns, Cause cause) {
      Add({start_ns, end_ns, cause, handed_ns == from_ns, call.place, process.number,
           process.threads[call.thread].id});
    };
    const int64_t ready_ns =
        std::clamp(task.has_edges ? EdgesEnd(process, index) : from_ns, handed_ns, task.start_ns);
    if (task.stalled) {
      const Stall& stall = process.StallOf(task);
      const ApiCall& holder = process.calls[stall.call];
      Add({ready_ns, task.start_ns, stall.cause, true, holder.place, process.number,
           process.threads[holder.thread].id});
    } else {
      add(ready_ns, task.start_ns, CauseOfDelay(process, task, task.start_ns - ready_ns));
    }
    add(handed_ns, ready_ns, Cause::kDependency);
    if (handed_ns > from_ns) WalkHost(process, task.call, from_ns, handed_ns);
  }

  void AddHost(const Process& process, uint32_t thread, int64_t start_ns, int64_t end_ns,
               Cause cause, PlaceId place) {
    const Thread& owner = process.threads[thread];
    const auto add = [&](int64_t from_ns, Cause why) {
      Add({from_ns, end_ns, why, false, place, process.number, owner.id});
      end_ns = std::min(end_ns, from_ns);
    };
    auto pause = std::ranges::lower_bound(owner.pauses, end_ns, {}, &Pause::start_ns);
    while (pause != owner.pauses.begin() && pause[-1].end_ns > start_ns) {
      --pause;
      add(pause->end_ns, cause);
      add(std::max(start_ns, pause->start_ns), pause->cause);
    }
    add(start_ns, cause);
  }

  // Calls `visit` for the pieces in order, with like neighbours joined, and forgets them.
  template <class Visit>
  void Drain(const Process& process, Visit visit) {
    while (!pieces_.empty()) {
      Idle idle = pieces_.back();
      pieces_.pop_back();
      for (; !pieces_.empty() && pieces_.back().cause == idle.cause &&
             pieces_.back().place == idle.place;
           pieces_.pop_back()) {
        idle.end_ns = pieces_.back().end_ns;
      }
      for (const TimeSpan& unseen : process.unobserved->Touching({idle.start_ns, idle.end_ns})) {
        Idle part = idle;
        part.end_ns = std::max(idle.start_ns, unseen.start_ns);
        if (part.duration_ns() > 0) visit(part);
        idle.start_ns = std::min(idle.end_ns, unseen.end_ns);
        visit(Idle{part.end_ns, idle.start_ns, Cause::kUnobserved, false, kNowhere, idle.process,
                   kNull});
      }
      if (idle.duration_ns() > 0) visit(idle);
    }
  }

 private:
  void Add(const Idle& idle) {
    if (idle.start_ns < idle.end_ns) pieces_.push_back(idle);
  }

  void AddLongGap(const Process& process, const ApiCall& call, int64_t start_ns, int64_t end_ns) {
    // The place is wanted for the part that was observed.
    const auto unseen = process.unobserved->Touching({start_ns, end_ns});
    const int64_t seen_ns = unseen.empty() ? start_ns : std::min(unseen.back().end_ns, end_ns);
    const GapPlace found = model_.PlaceOfGap(process, call, seen_ns);
    // The first call's line says nothing of all that came before it.
    AddHost(process, call.thread, start_ns, end_ns, Cause::kHost,
            call.after == kNone ? found.seen : found.id);
  }

  // Charges the idle time after a wait to that wait. Without it, the host would have launched the
  // next task, and done any short work before that, while the device was still busy.
  void ChargeRefill(const Process& process, const ApiCall& drain, size_t count) {
    int64_t waited_ns = drain.duration_ns(), host_ns = 0;
    if (drain.after != kNone && EmptiesQueue(process.calls[drain.after])) {
      waited_ns += process.calls[drain.after].duration_ns();
    }
    const auto refill = std::span(pieces_).first(count);
    for (const Idle& idle : refill) host_ns += idle.cause == Cause::kHost ? idle.duration_ns() : 0;
    if (host_ns > std::min(waited_ns, kLongestRefillNs)) return;
    for (Idle& idle : refill) {
      if (idle.cause != Cause::kLaunch && idle.cause != Cause::kHost) continue;
      idle.cause = CauseOf(drain);
      idle.place = drain.place;
    }
  }

  static int64_t EdgesEnd(const Process& process, uint32_t task) {
    int64_t end_ns = -kNever;
    for (const Edge& edge : std::ranges::equal_range(process.edges, task, {}, &Edge::task)) {
      end_ns = std::max(end_ns, process.tasks[edge.after].end_ns);
    }
    return end_ns;
  }

  // Why a task started late though all its known dependencies were met.
  Cause CauseOfDelay(const Process& process, const Task& task, int64_t delay_ns) const {
    if (task.pageable || (task.crosses_bus() && process.calls[task.call].blocking))
      return Cause::kCopy;
    const int64_t usual_ns = process.typical.latency_ns[static_cast<size_t>(task.kind)];
    if (delay_ns <=
        kLongestLatencyNs + 4 * std::clamp(usual_ns, -kLongestLatencyNs, kLongestLatencyNs)) {
      return Cause::kLaunch;
    }
    if (task.after_wait || collectives::IsCommunication(model_.Text(task.name)))
      return Cause::kDependency;
    if (task.in_graph || task.kind == TaskKind::kGraph) return Cause::kLaunch;
    // OpenCL's drivers may finish compiling a kernel only when it is about to run.
    if (task.first_of_name && model_.Text(process.calls[task.call].name).starts_with("cl")) {
      return Cause::kModuleLoad;
    }
    return task.crosses_bus() ? Cause::kCopy : Cause::kUnknown;
  }

  const Model& model_;
  std::vector<Idle> pieces_;
};

// The rest of a stream.
struct StreamCursor {
  int64_t start_ns;
  const Process* process;
  int64_t stream;
  std::span<const uint32_t> tasks;
};

// Goes through one device's tasks in order of their starts. A task that an earlier stretch had too
// changes nothing, so the stretches' results fit together exactly.
class DeviceSweep {
 public:
  DeviceSweep(int64_t device, const std::vector<IdleObserver*>& observers)
      : device_(device), observers_(observers) {}

  // Returns whether to go on.
  bool Continue(const Model& model, std::vector<StreamCursor> heap) {
    constexpr auto kLater = [](const StreamCursor& left, const StreamCursor& right) {
      return std::tie(left.start_ns, left.process, left.stream) >
             std::tie(right.start_ns, right.process, right.stream);
    };
    std::ranges::make_heap(heap, kLater);
    if (busy_.empty()) {
      const auto before = model.busy_before.find(device_);
      computing_ns_ = before != model.busy_before.end() ? before->second : heap.front().start_ns;
      busy_ = {{computing_ns_, computing_ns_}, heap.front().process->number};
    }
    GapSplitter splitter(model);
    while (!heap.empty() && going_) {
      std::ranges::pop_heap(heap, kLater);
      StreamCursor& cursor = heap.back();
      const int64_t others_ns = heap.size() > 1 ? heap.front().start_ns : kNever;
      for (; !cursor.tasks.empty() && going_; cursor.tasks = cursor.tasks.subspan(1)) {
        cursor.start_ns = cursor.process->tasks[cursor.tasks[0]].start_ns;
        if (cursor.start_ns > others_ns) break;
        Add(splitter, *cursor.process, cursor.tasks[0]);
      }
      if (cursor.tasks.empty()) {
        heap.pop_back();
      } else {
        std::ranges::push_heap(heap, kLater);
      }
    }
    return going_;
  }

  void Finish(TimeSpan window) {
    CopiesAloneUntil(busy_.end_ns);
    const DeviceSpan span{busy_.ClippedTo(window), busy_.first_process, busy_.last_process};
    for (IdleObserver* each : observers_) each->OnDevice(device_, span);
  }

 private:
  void Add(GapSplitter& splitter, const Process& process, uint32_t index) {
    const Task& task = process.tasks[index];
    const TimeSpan gap{busy_.end_ns, task.start_ns};
    const bool ends_gap = gap.end_ns > gap.start_ns;
    if (ends_gap || task.computes()) {
      CopiesAloneUntil(std::min(task.start_ns, busy_.end_ns));
      computing_ns_ = std::max(computing_ns_, task.computes() ? task.end_ns : task.start_ns);
    }
    if (ends_gap && observers_.front()->WantsGap(gap)) {
      splitter.OfGap(process, index, gap.start_ns);
      splitter.Drain(process, [&](const Idle& idle) {
        for (IdleObserver* each : observers_) going_ = going_ && each->OnIdle(device_, idle);
      });
    }
    if (task.end_ns < busy_.end_ns) return;
    busy_.end_ns = task.end_ns;
    busy_.last_process = process.number;
  }

  void CopiesAloneUntil(int64_t until_ns) {
    if (until_ns <= computing_ns_) return;
    for (IdleObserver* each : observers_) each->OnCopiesAlone(device_, {computing_ns_, until_ns});
  }

  int64_t device_;
  const std::vector<IdleObserver*>& observers_;
  DeviceSpan busy_;
  int64_t computing_ns_ = 0;  // Until when a kernel ran, or the last gap ended.
  bool going_ = true;
};

std::vector<Idle> PiecesOf(const Process& process, GapSplitter& splitter) {
  std::vector<Idle> pieces;
  splitter.Drain(process, [&](const Idle& idle) { pieces.push_back(idle); });
  return pieces;
}

}  // namespace

void SweepIdle(Job& job, const std::vector<int64_t>& only_devices,
               const std::vector<IdleObserver*>& observers) {
  std::map<int64_t, DeviceSweep> sweeps;
  bool going = true;
  job.ForEachStretch([&](const Model& model) {
    for (IdleObserver* each : observers) each->OnModel(model);
    std::map<int64_t, std::vector<StreamCursor>> devices;
    for (const Process& process : model.processes) {
      for (const Stream& stream : process.streams) {
        if (!only_devices.empty() && std::ranges::count(only_devices, stream.device) == 0) continue;
        const auto tasks = process.TasksBefore(stream, model.stretch.span.end_ns);
        if (tasks.empty()) continue;
        devices[stream.device].push_back(
            {process.tasks[tasks[0]].start_ns, &process, stream.id, tasks});
      }
    }
    for (auto& [device, streams] : devices) {
      DeviceSweep& sweep = sweeps.try_emplace(device, device, observers).first->second;
      going = going && sweep.Continue(model, std::move(streams));
    }
    return going;
  });
  if (!going) return;
  for (auto& [device, sweep] : sweeps) sweep.Finish(job.info().selection.window());
}

std::vector<Idle> BeforeFirstTask(const Model& model) {
  if (model.span.start_ns <= model.run.start_ns) return {};
  const Process& process = *std::ranges::min_element(
      model.processes, {}, [](const Process& each) { return each.span.start_ns; });
  const auto start_of = [&](const Stream& stream) {
    return process.tasks[stream.tasks.front()].start_ns;
  };
  GapSplitter splitter(model);
  splitter.OfGap(process, std::ranges::min_element(process.streams, {}, start_of)->tasks.front(),
                 model.run.start_ns);
  return PiecesOf(process, splitter);
}

std::vector<Idle> AfterLastTask(const Model& model) {
  int64_t end_ns = model.span.end_ns;
  for (const auto& [device, busy_ns] : model.busy_before) end_ns = std::max(end_ns, busy_ns);
  if (end_ns == -kNever || end_ns >= model.run.end_ns) return {};
  const Idle unknown{end_ns, model.run.end_ns, Cause::kUnknown, false, kNowhere, kNull, kNull};
  if (end_ns > model.span.end_ns) return {unknown};
  const Process& process = *std::ranges::max_element(
      model.processes, {}, [](const Process& each) { return each.span.end_ns; });
  auto last = static_cast<uint32_t>(process.calls.size());
  while (last > 0 && !process.threads[process.calls[last - 1].thread].uses_gpu) --last;
  if (last-- == 0) return {unknown};
  const ApiCall& call = process.calls[last];
  const TimeSpan rest{std::clamp(call.end_ns, model.span.end_ns, model.run.end_ns),
                      model.run.end_ns};
  GapSplitter splitter(model);
  splitter.AddHost(process, call.thread, rest.start_ns, rest.end_ns, Cause::kHost,
                   model.places.During(process.host, process.threads[call.thread].id, rest));
  splitter.WalkHost(process, last, model.span.end_ns, rest.start_ns);
  std::vector<Idle> pieces = PiecesOf(process, splitter);
  for (Idle& idle : pieces) {
    if (idle.cause == Cause::kLaunch) idle.cause = Cause::kHost;  // There is no launch to come.
  }
  return pieces;
}

}  // namespace wg::model
