#include "model/job/job.h"

#include <algorithm>
#include <bit>

#include "model/columns.h"
#include "model/job/build.h"
#include "model/job/history.h"

namespace wg::model {
namespace {

// With fewer, a process is measured again in the next stretch.
constexpr uint32_t kTasksForCalibration = 100;

// The last end of the device's work that started before `time_ns`, or null.
int64_t LastEndBefore(const Selection& selection, int64_t device, int64_t time_ns) {
  std::vector<const store::Chunk*> chunks = WorkChunks(selection, {.span = {-kNever, time_ns}});
  std::ranges::sort(chunks, std::greater(), &store::Chunk::max_ns);
  store::ChunkReader reader(selection.trace());
  int64_t last_ns = kNull;
  for (const store::Chunk* chunk : chunks) {
    if (chunk->max_ns <= last_ns) break;
    selection.Load(reader, *chunk, ColumnsNamed(chunk->table, {"start_ns", "end_ns", "device"}));
    const auto column = [&](std::string_view name) { return Loaded(reader, chunk->table, name); };
    const auto starts = column("start_ns"), ends = column("end_ns"), devices = column("device");
    for (size_t i = 0; i < reader.size(); ++i) {
      if (devices[i] == device && starts[i] < time_ns && Elapsed(starts[i], ends[i]) != kNull) {
        last_ns = std::max(last_ns, ends[i]);
      }
    }
  }
  return last_ns;
}

// Raises each device's time to the end of its tasks that start before `time_ns`.
void NoteBusyUntil(const Model& model, int64_t time_ns, std::map<int64_t, int64_t>& busy_until) {
  for (const Process& process : model.processes) {
    for (const Stream& stream : process.streams) {
      int64_t end_ns = kNull;
      for (const uint32_t task : process.TasksBefore(stream, time_ns)) {
        end_ns = std::max(end_ns, process.tasks[task].end_ns);
      }
      if (end_ns == kNull) continue;
      int64_t& until_ns = busy_until.try_emplace(stream.device, end_ns).first->second;
      until_ns = std::max(until_ns, end_ns);
    }
  }
}

}  // namespace

Job::Job(const Selection& selection, const ModelLimits& limits, TimeSpan wanted)
    : limits_(limits),
      wanted_(wanted),
      events_(selection),
      info_(selection, events_.total() <= limits.whole_events
                           ? selection.window()
                           : selection.window().ClippedTo(
                                 {PartFor(-limits.reach_stretches, 0).span.start_ns, kNever})) {
  info_.in_parts = events_.total() > limits.whole_events;
  if (!info_.in_parts) whole_.emplace(BuildModel(info_, {}));
}

int64_t Job::TimeAt(int64_t stretch, int64_t events) const {
  return events_.TimeAt(events_.Before(wanted_.start_ns) + stretch * limits_.stretch_events +
                        events);
}

Stretch Job::StretchAt(int64_t index) const {
  const auto start_of = [&](int64_t each) {
    return each == 0 ? wanted_.start_ns
                     : std::min(std::max(TimeAt(each), wanted_.start_ns), wanted_.end_ns);
  };
  const auto horizon_of = [&](int64_t each) {
    return std::max(TimeAt(each + 1 + limits_.reach_stretches), start_of(each + 1));
  };
  return {{start_of(index), start_of(index + 1)},
          horizon_of(index),
          index == 0 ? kNever : horizon_of(index - 1)};
}

Part Job::PartFor(int64_t first, int64_t index) const {
  // Nothing is known of the time before the wanted one, so one more stretch stands in for a
  // history.
  if (first <= 0) --first;
  // One margin is for queues and gaps of the usual length, so that most models are built only once.
  const Stretch stretch = StretchAt(index);
  return {.span = {std::min(TimeAt(first, -2 * limits_.margin_events), stretch.span.start_ns),
                   std::max(TimeAt(index + 1, limits_.margin_events), stretch.span.end_ns)},
          .horizon_ns = stretch.horizon_ns};
}

void Job::Calibrate(const Model& model, bool however_few_tasks) {
  for (const Process& process : model.processes) {
    if (however_few_tasks || process.called_tasks >= kTasksForCalibration) {
      info_.calibrations.try_emplace(process.number, process.typical, process.usual_gaps,
                                     process.sampled_places, process.unseen_waits,
                                     process.works_for);
    }
  }
}

// The start of the earliest gap that ends in the stretch, or launch of work that starts in it.
int64_t Job::EarliestNeeded(const Model& model, std::map<int64_t, int64_t>& busy_until) const {
  const TimeSpan own = model.stretch.span;
  NoteBusyUntil(model, own.start_ns, busy_until);
  int64_t earliest_ns = own.start_ns;
  std::set<int64_t> devices;
  for (const Process& process : model.processes) {
    for (const Stream& stream : process.streams) {
      const auto tasks = process.TasksBefore(stream, own.end_ns)
                             .subspan(process.TasksBefore(stream, own.start_ns).size());
      if (!tasks.empty()) devices.insert(stream.device);
      for (const uint32_t task : tasks) {
        earliest_ns = std::min(earliest_ns, process.tasks[task].call_start_ns);
      }
    }
  }
  for (const int64_t device : devices) {
    if (!busy_until.contains(device) && wanted_.start_ns != -kNever) {
      const int64_t end_ns = LastEndBefore(info_.selection, device, wanted_.start_ns);
      if (end_ns != kNull) busy_until[device] = end_ns;
    }
    if (busy_until.contains(device)) earliest_ns = std::min(earliest_ns, busy_until[device]);
  }
  // The time before the job's first task and after its last is split by cause too.
  if (wanted_.start_ns != -kNever) return earliest_ns;
  if (busy_until.empty()) return devices.empty() ? earliest_ns : -kNever;
  int64_t last_end_ns = -kNever;
  for (const auto& [device, end_ns] : busy_until) last_end_ns = std::max(last_end_ns, end_ns);
  return own.end_ns == kNever ? std::min(earliest_ns, last_end_ns) : earliest_ns;
}

void Job::ForEachStretch(const Visit& visit) {
  if (whole_) return void(visit(*whole_));
  // Rounded, so that a few late rows in a growing trace do not change what is measured.
  const int64_t head_ns = events_.TimeAt(limits_.survey_events), start_ns = events_.TimeAt(1);
  const uint64_t unit_ns = std::bit_floor<uint64_t>(Clamped(WideSum{head_ns} - start_ns) / 8 + 1);
  const int64_t rounded_ns =
      head_ns - static_cast<int64_t>(static_cast<uint64_t>(head_ns) % unit_ns);
  Calibrate(PieceAt({-kNever, head_ns == kNever ? kNever : rounded_ns}), head_ns == kNever);

  History history(limits_.reach_stretches + 2);
  std::map<int64_t, int64_t> busy_until;  // By device.
  for (int64_t index = 0;; ++index) {
    const Stretch stretch = StretchAt(index);
    std::optional<Model> model;
    const auto build = [&](int64_t first) {
      model.reset();
      model.emplace(BuildModel(info_, PartFor(first, index), &history)).stretch = stretch;
    };
    build(index);
    const int64_t needed_ns = EarliestNeeded(*model, busy_until);
    int64_t first = index;
    while (index - first < limits_.reach_stretches &&
           TimeAt(first, -limits_.margin_events) > needed_ns) {
      --first;
    }
    if (first < index) build(first);
    model->busy_before = busy_until;
    if (!visit(*model) || stretch.span.end_ns >= wanted_.end_ns) return;
    NoteBusyUntil(*model, stretch.span.end_ns, busy_until);
    history.Record(*model, PartFor(index + 1, index + 1).span.start_ns);
    Calibrate(*model, false);
  }
}

void Job::ForEachStretchOfWork(const Visit& visit) {
  if (whole_) return void(visit(*whole_));
  for (int64_t index = 0;; ++index) {
    const Stretch stretch = StretchAt(index);
    Model model = BuildModel(
        info_, {.span = stretch.span, .horizon_ns = stretch.horizon_ns, .with_calls = false});
    model.stretch = stretch;
    if (!visit(model) || stretch.span.end_ns >= wanted_.end_ns) return;
  }
}

Model Job::PieceAt(TimeSpan span) {
  const int64_t reach = limits_.reach_stretches * limits_.stretch_events;
  return BuildModel(info_, {.span = span,
                            .horizon_ns = events_.TimeAt(events_.Before(span.end_ns) + reach),
                            .by_launch = true});
}

}  // namespace wg::model
