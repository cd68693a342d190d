#include "model/unobserved.h"

#include <algorithm>
#include <set>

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

// Moves the end of each of a process's stretches to when its device had caught up.
class Backlogs {
 public:
  explicit Backlogs(TimeSpans stated) : stated_(std::move(stated)), first_(stated_.all().size()) {}

  void OnWork(const Work& work) {
    if (work.call_start_ns == kNull || work.duration_ns() == kNull) return;
    if (First* first = After(work.call_start_ns);
        first != nullptr && work.call_start_ns < first->call_ns) {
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
  std::vector<TimeSpan> Finish() const {
    std::vector<TimeSpan> spans = stated_.all();
    for (size_t i = 0; i < spans.size(); ++i)
      spans[i].end_ns = std::max(spans[i].end_ns, first_[i].busy_until_ns);
    return spans;
  }

  std::set<int64_t> devices;

 private:
  // Of the first work that was launched after a stretch.
  struct First {
    int64_t call_ns = kNever;
    int64_t busy_until_ns = -kNever;
  };

  First* After(int64_t time_ns) {
    const auto& all = stated_.all();
    const auto ended = std::ranges::upper_bound(all, time_ns, {}, &TimeSpan::end_ns) - all.begin();
    return ended == 0 ? nullptr : &first_[ended - 1];
  }

  TimeSpans stated_;
  std::vector<First> first_;
};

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

std::map<int64_t, TimeSpans> StatedAsUnobserved(const store::Trace& trace) {
  std::map<int64_t, std::vector<TimeSpan>> windows, unseen;
  for (const auto& row : store::ReadAll<store::WindowRow>(trace)) {
    windows[row.process].push_back(OpenEnded(row));
  }
  for (auto& [owner, spans] : windows) {
    int64_t off_since_ns = -kNever;
    const TimeSpans on(std::move(spans));
    for (const TimeSpan& window : on.all()) {
      unseen[owner].push_back({std::exchange(off_since_ns, window.end_ns), window.start_ns});
    }
    unseen[owner].push_back({off_since_ns, kNever});
  }
  for (const auto& row : store::ReadAll<store::UnobservedRow>(trace)) {
    unseen[row.process].push_back(OpenEnded(row));
  }
  std::map<int64_t, TimeSpans> stated;
  for (auto& [owner, spans] : unseen) stated[owner] = TimeSpans(std::move(spans));
  return stated;
}

std::map<int64_t, TimeSpans> UnobservedByProcess(const store::Trace& trace) {
  std::map<int64_t, TimeSpans> stated = StatedAsUnobserved(trace);
  if (stated.empty()) return {};
  std::map<int64_t, Backlogs> processes;
  WorkInOrder(Selection(trace), &Work::call_start_ns).ForEach([&](const Work& work) {
    auto found = processes.find(work.process);
    if (found == processes.end()) {
      std::vector<TimeSpan> spans = stated[work.process].all();
      std::ranges::copy(stated[kNull].all(), std::back_inserter(spans));
      found = processes.emplace(work.process, TimeSpans(std::move(spans))).first;
    }
    found->second.OnWork(work);
    found->second.devices.insert(work.device);
  });
  using store::SyncRow;
  store::Scan<SyncRow>(
      trace, store::Columns(&SyncRow::start_ns, &SyncRow::end_ns, &SyncRow::process),
      [&](const SyncRow& sync) {
        if (const auto found = processes.find(sync.process); found != processes.end())
          found->second.OnSync(sync);
      });

  std::map<int64_t, std::vector<TimeSpan>> by_device;
  for (const auto& row : store::ReadAll<store::UnobservedRow>(trace)) {
    const auto found = processes.find(row.process);
    if (found == processes.end()) continue;
    for (const int64_t device : found->second.devices) by_device[device].push_back(OpenEnded(row));
  }
  std::map<int64_t, TimeSpans> unobserved;
  for (const auto& [process, backlogs] : processes) {
    std::vector<TimeSpan> spans = backlogs.Finish();
    for (const int64_t device : backlogs.devices)
      std::ranges::copy(by_device[device], std::back_inserter(spans));
    unobserved[process] = TimeSpans(std::move(spans));
  }
  return unobserved;
}

}  // namespace wg::model
