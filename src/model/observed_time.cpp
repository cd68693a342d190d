#include "model/observed_time.h"

#include <algorithm>
#include <set>

#include "model/capture_windows.h"
#include "model/job/quantiles.h"
#include "model/null_times.h"
#include "model/work.h"
#include "store/scan.h"

namespace wg::model {
namespace {

// Work that starts this long after its launch, or a sync that lasts as long, has waited for work.
constexpr int64_t kQueuedNs = 500'000;

template <class Row>
TimeSpan OpenEnded(const Row& row) {
  return {OrElse(row.start_ns, -kNever), OrElse(row.end_ns, kNever)};
}

// Moves the end of each of a process's unobserved spans to when its device had caught up.
class Backlogs {
 public:
  // It sees all the work that was launched after `seen_from_ns`.
  Backlogs(TimeSpans stated, int64_t seen_from_ns)
      : stated_(std::move(stated)), first_(stated_.all().size()), seen_from_ns_(seen_from_ns) {}

  void OnWork(const Work& work) {
    if (work.call_start_ns == kNull || work.duration_ns() == kNull) return;
    First* first = After(work.call_start_ns);
    if (first == nullptr) return;
    first->deepest_ns = std::max(first->deepest_ns, Elapsed(work.call_start_ns, work.end_ns));
    if (work.call_start_ns < first->call_ns) {
      first->call_ns = work.call_start_ns;
      first->busy_until_ns =
          Elapsed(work.call_start_ns, work.start_ns) > kQueuedNs ? work.start_ns : -kNever;
    }
  }
  // After all the work.
  void OnSync(const store::SyncRow& sync) {
    if (Elapsed(sync.start_ns, sync.end_ns) <= kQueuedNs) return;
    if (First* first = After(sync.start_ns); first != nullptr && sync.start_ns < first->call_ns) {
      first->busy_until_ns = std::max(first->busy_until_ns, sync.end_ns);
    }
  }
  std::vector<TimeSpan> Finish(const CaptureWindows& windows) const {
    Quantiles depths;
    for (const First& first : first_) {
      if (first.deepest_ns != kNull) depths.Add(first.deepest_ns);
    }
    const int64_t depth_ns = depths.Median(0);
    std::vector<TimeSpan> spans = stated_.all();
    for (size_t i = 0; i < spans.size(); ++i) {
      int64_t& end_ns = spans[i].end_ns;
      // A window may open while the host waits in a call that began before it, and so has no row.
      if (depth_ns > kQueuedNs && !windows.SeesStartUntil(end_ns)) {
        end_ns = std::max(end_ns, std::min(first_[i].call_ns, Clamped(WideSum{end_ns} + depth_ns)));
      }
      end_ns = std::max(end_ns, first_[i].busy_until_ns);
    }
    return spans;
  }

 private:
  // Of the first work that was launched after a span.
  struct First {
    int64_t call_ns = kNever;
    int64_t busy_until_ns = -kNever;
    int64_t deepest_ns = kNull;  // The longest from a launch to its end, until the next span.
  };

  First* After(int64_t time_ns) {
    const auto& all = stated_.all();
    const auto ended = std::ranges::upper_bound(all, time_ns, {}, &TimeSpan::end_ns) - all.begin();
    return ended == 0 || all[ended - 1].end_ns < seen_from_ns_ ? nullptr : &first_[ended - 1];
  }

  TimeSpans stated_;
  std::vector<First> first_;
  int64_t seen_from_ns_;
};

// What a process's work tells, as it comes in the order of its launches.
struct ProcessWork {
  void Add(const Work& work) {
    backlogs.OnWork(work);
    devices.insert(work.device);
    if (work.call_start_ns == kNull) return;
    const bool losing = !lost.empty() && lost.back().end_ns == kNever;
    if (work.duration_ns() == kNull) {
      if (!losing) lost.push_back({work.call_start_ns, kNever});
    } else if (losing && work.call_start_ns > lost.back().start_ns) {
      lost.back().end_ns = work.start_ns;
    }
  }

  Backlogs backlogs;
  std::set<int64_t> devices;
  std::vector<TimeSpan> lost;
};

std::vector<TimeSpan> Concatenated(std::vector<TimeSpan> first,
                                   const std::vector<TimeSpan>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

TimeSpans::TimeSpans(std::vector<TimeSpan> spans) {
  std::ranges::sort(spans, {}, &TimeSpan::start_ns);
  for (const TimeSpan& span : spans) {
    if (span.end_ns <= span.start_ns) continue;
    if (spans_.empty() || span.start_ns > spans_.back().end_ns) spans_.push_back(span);
    spans_.back().Include(span.end_ns);
  }
  WideSum total_ns = 0;
  for (const TimeSpan& span : spans_) {
    before_ns_.push_back(total_ns);
    total_ns += WideSum{span.end_ns} - span.start_ns;
  }
}

std::span<const TimeSpan> TimeSpans::Touching(TimeSpan span) const {
  if (span.end_ns <= span.start_ns) return {};
  return {std::ranges::upper_bound(spans_, span.start_ns, {}, &TimeSpan::end_ns),
          std::ranges::lower_bound(spans_, span.end_ns, {}, &TimeSpan::start_ns)};
}

int64_t TimeSpans::Within(TimeSpan span) const {
  const auto touching = Touching(span);
  if (touching.empty()) return 0;
  const auto covered_until = [&](const TimeSpan& each, int64_t time_ns) {
    return before_ns_[&each - spans_.data()] + std::clamp(time_ns, each.start_ns, each.end_ns) -
           each.start_ns;
  };
  return Clamped(covered_until(touching.back(), span.end_ns) -
                 covered_until(touching.front(), span.start_ns));
}

std::map<int64_t, TimeSpans> CaptureOff(const store::Trace& trace) {
  std::map<int64_t, std::vector<TimeSpan>> windows;
  for (const auto& row : store::ReadAll<store::WindowRow>(trace)) {
    windows[row.process].push_back(OpenEnded(row));
  }
  std::map<int64_t, TimeSpans> off;
  for (auto& [owner, spans] : windows) {
    std::vector<TimeSpan> between{{-kNever, kNever}};
    for (const TimeSpans on(std::move(spans)); const TimeSpan& window : on.all()) {
      between.back().end_ns = window.start_ns;
      between.push_back({window.end_ns, kNever});
    }
    off[owner] = TimeSpans(std::move(between));
  }
  return off;
}

std::map<int64_t, TimeSpans> StatedAsUnobserved(const store::Trace& trace) {
  std::map<int64_t, TimeSpans> stated = CaptureOff(trace);
  std::map<int64_t, std::vector<TimeSpan>> rows;
  for (const auto& row : store::ReadAll<store::UnobservedRow>(trace)) {
    rows[row.process].push_back(OpenEnded(row));
  }
  for (auto& [owner, spans] : rows) {
    stated[owner] = TimeSpans(Concatenated(std::move(spans), stated[owner].all()));
  }
  return stated;
}

ObservedTime::ObservedTime(const store::Trace& trace, TimeSpan wanted) {
  std::map<int64_t, TimeSpans> stated = StatedAsUnobserved(trace);
  store::ChunkReader reader(trace);
  int64_t seen_from_ns = -kNever;  // All work that was launched later is in a chunk that is read.
  bool any_missed = !stated.empty();
  for (const store::TableId table : kWorkTables) {
    for (const store::Chunk& chunk : trace.chunks(table)) {
      if (chunk.max_ns < wanted.start_ns) {
        seen_from_ns = std::max(seen_from_ns, chunk.max_ns);
      } else if (!any_missed && chunk.min_ns < wanted.end_ns) {
        any_missed = HasNullTimes(reader, chunk);
      }
    }
  }
  if (!any_missed) return;

  const auto stated_for = [&](int64_t process) {
    return TimeSpans(Concatenated(stated[process].all(), stated[kNull].all()));
  };
  std::map<int64_t, ProcessWork> processes;
  WorkInOrder(Selection(trace), &Work::call_start_ns, seen_from_ns).ForEach([&](const Work& work) {
    auto found = processes.find(work.process);
    if (found == processes.end()) {
      found = processes.emplace(work.process, ProcessWork{{stated_for(work.process), seen_from_ns}})
                  .first;
    }
    found->second.Add(work);
  });
  using store::SyncRow;
  for (const store::Chunk& chunk : trace.chunks(SyncRow::kTable)) {
    if (chunk.max_ns < seen_from_ns) continue;
    store::ScanChunk<SyncRow>(
        reader, chunk, store::Columns(&SyncRow::start_ns, &SyncRow::end_ns, &SyncRow::process),
        [&](const SyncRow& sync) {
          const auto found = processes.find(sync.process);
          if (found != processes.end()) found->second.backlogs.OnSync(sync);
        });
  }

  // A capture window is a choice of what to look at. The rest hides work from all users of a
  // device.
  for (const auto& row : store::ReadAll<store::UnobservedRow>(trace)) {
    const auto found = processes.find(row.process);
    if (found != processes.end()) found->second.lost.push_back(OpenEnded(row));
  }
  std::map<int64_t, std::vector<TimeSpan>> by_device;
  for (const auto& [process, work] : processes) {
    for (const int64_t device : work.devices)
      std::ranges::copy(work.lost, std::back_inserter(by_device[device]));
  }
  const CaptureWindows windows(trace);
  for (const auto& [process, work] : processes) {
    std::vector<TimeSpan> spans = work.backlogs.Finish(windows);
    for (const int64_t device : work.devices)
      spans = Concatenated(std::move(spans), by_device[device]);
    missed_[process] = TimeSpans(std::move(spans));
  }
  stated.try_emplace(kNull);
  for (const auto& [process, spans] : stated) {
    if (!missed_.contains(process)) missed_[process] = stated_for(process);
  }
  if (std::ranges::all_of(missed_, [](const auto& one) { return one.second.empty(); }))
    missed_.clear();
  const int64_t origin_ns = Extent(trace).start_ns;
  for (const auto& row : store::ReadAll<store::ProcessRow>(trace)) {
    process_starts_ns_[row.process] = OrElse(row.start_ns, origin_ns);
  }
}

const TimeSpans& ObservedTime::MissedIn(int64_t process) const {
  static const TimeSpans kNothing;
  if (complete()) return kNothing;
  const auto found = missed_.find(process);
  return found != missed_.end() ? found->second : missed_.at(kNull);
}

int64_t ObservedTime::OfStartUp(int64_t process, int64_t total_ns) const {
  const auto start = process_starts_ns_.find(process);
  if (start == process_starts_ns_.end()) return total_ns;
  return total_ns -
         MissedIn(process).Within({start->second, Clamped(WideSum{start->second} + total_ns)});
}

}  // namespace wg::model
