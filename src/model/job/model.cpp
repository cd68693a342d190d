#include "model/job/model.h"

#include <algorithm>
#include <future>

#include "base/error.h"
#include "model/job/build.h"
#include "model/job/large_vectors.h"
#include "model/work.h"

namespace wg::model {
namespace {

constexpr int64_t kMostEvents = 250'000'000;

void CheckSize(const Selection& selection) {
  size_t events = RowsIn(selection.Chunks(store::TableId::api_calls)) +
                  RowsIn(selection.Chunks(store::TableId::ranges));
  for (const store::TableId table : kWorkTables) events += RowsIn(selection.Chunks(table));
  if (events > kMostEvents) {
    throw Error(
        "{} has {} events, and at most {} can be explained at once.\n  Choose a part with --from "
        "and --to.",
        selection.trace().name(), events, kMostEvents);
  }
}

// For each of PyTorch's autograd threads, the thread that calls backward(), whose ranges it is in.
std::map<Key<2>, int64_t> BackwardCallerThreads(const Selection& selection) {
  std::map<int64_t, int64_t> callers;
  selection.Without(kByTime).Scan<store::OriginRow>(store::kAllColumns, [&](const auto& row) {
    if (row.kind == "backward") callers.try_emplace(row.process, row.thread);
  });
  std::map<Key<2>, int64_t> callers_of;
  selection.Scan<store::ThreadRow>(store::kAllColumns, [&](const store::ThreadRow& row) {
    if (row.name.view.starts_with("pt_autograd") && callers.contains(row.process)) {
      callers_of[{row.process, row.thread}] = callers[row.process];
    }
  });
  return callers_of;
}

void PlaceCalls(Process& process, Places& places, const std::map<Key<2>, int64_t>& callers_of) {
  static const Places::Ranges kNoRanges;
  using RangeCursor = std::pair<const Places::Ranges*, size_t>;
  const auto cursor_of = [&](int64_t thread) {
    const auto found = places.ranges().find({process.number, thread});
    return RangeCursor(found == places.ranges().end() ? &kNoRanges : &found->second, 0);
  };
  std::vector<std::array<RangeCursor, 2>> cursors;
  for (const Thread& thread : process.threads) {
    const auto caller = callers_of.find({process.number, thread.id});
    cursors.push_back({cursor_of(thread.id), caller == callers_of.end()
                                                 ? RangeCursor(&kNoRanges, 0)
                                                 : cursor_of(caller->second)});
  }
  for (ApiCall& call : process.calls) {
    for (auto& [ranges, cursor] : cursors[call.thread]) {
      if (call.place == kNowhere) call.place = places.InRanges(*ranges, cursor, call.start_ns);
    }
    if (call.place == kNowhere) call.place = places.OfName(call.name, Place::Kind::kCall);
  }
}

// A short gap holds few CPU samples or none, so pool those of all gaps between the same two lines.
void FindUsualGapPlaces(Process& process, const Places& places) {
  std::map<Key<2>, std::pair<int64_t, Places::Votes>> pools;
  for (const NotableCall& notable : process.notable_calls) {
    const ApiCall& call = process.calls[notable.call];
    const int64_t gap_ns = process.GapBefore(call);
    if (gap_ns <= process.typical.long_gap_ns) continue;
    auto& [total_ns, votes] = pools[{process.calls[call.after].place, call.place}];
    AddTo(total_ns, gap_ns);
    places.Vote(process.number, process.threads[call.thread].id,
                {call.start_ns - gap_ns, call.start_ns}, votes);
  }
  constexpr int64_t kLeastSampledNs = 2'000'000;
  for (auto& [ends, pool] : pools) {
    auto& [total_ns, votes] = pool;
    // A sample stands for its whole interval, so those of the two calls reach into the gap.
    int64_t of_calls_ns = 0;
    for (const int64_t place : ends) {
      if (auto call = votes.extract(static_cast<PlaceId>(place))) AddTo(of_calls_ns, call.mapped());
    }
    const auto most = std::ranges::max_element(votes, {}, &Places::Votes::value_type::second);
    if (most != votes.end() && most->second >= std::max(kLeastSampledNs, total_ns / 10) &&
        most->second >= of_calls_ns / 5) {
      process.usual_gaps[ends] = most->first;
    }
  }
}

}  // namespace

bool Process::RunsBesideKernel(const Task& task) const {
  constexpr size_t kMostStreams = 64;
  const int64_t middle_ns = task.start_ns + task.duration_ns() / 2;
  for (size_t i = 0; i < std::min(streams.size(), kMostStreams); ++i) {
    if (i == task.stream || streams[i].device != streams[task.stream].device) continue;
    const auto next = std::ranges::upper_bound(
        streams[i].tasks, middle_ns, {}, [&](uint32_t other) { return tasks[other].start_ns; });
    if (next == streams[i].tasks.begin()) continue;
    if (tasks[next[-1]].computes() && tasks[next[-1]].end_ns > middle_ns) return true;
  }
  return false;
}

Model::Model(const Selection& selected) : selection(selected), places(selected) {
  CheckSize(selection);
  run = Extent(selection.trace()).ClippedTo(selection.window());

  auto all_tasks = std::async(LoadTasks, selection);
  std::map<int64_t, Process> calls = LoadCalls(selection, places);
  // Start this after the calls are loaded, so that it runs beside the single-threaded link step.
  auto ranges = std::async([&] { places.LoadRanges(selection); });
  places.LoadSamples(selection);
  std::map<int64_t, SyncTargets> syncs = LoadSyncs(selection);
  std::map<int64_t, TimeSpans> unobserved = UnobservedByProcess(selection.trace());
  for (auto& [number, tasks] : all_tasks.get()) {
    Join(processes.emplace_back(std::move(calls[number])), std::move(tasks));
    processes.back().unobserved = std::move(unobserved[number]);
  }
  LoadCosts(selection, processes);

  // Placing and linking write different fields of a call, so they can run in parallel.
  auto placed = std::async([&] {
    ranges.get();
    places.NameRanges();
    const auto callers_of = BackwardCallerThreads(selection);
    for (Process& process : processes) PlaceCalls(process, places, callers_of);
  });
  for (Process& process : processes) {
    MeasureHost(process);
    Link(process, syncs[process.number]);
    FindCallOverheads(process);
    span.Include(process.span.start_ns);
    span.Include(process.span.end_ns);
  }
  placed.get();
  if (places.has_samples()) {
    for (Process& process : processes) FindUsualGapPlaces(process, places);
  }
  span = span.ClippedTo(selection.window());
}

GapPlace Model::PlaceOfGap(const Process& process, const ApiCall& call, int64_t from_ns) const {
  const auto during = [&](uint32_t thread, PlaceId usual) {
    return places.During(process.number, process.threads[thread].id, {from_ns, call.start_ns},
                         usual);
  };
  const ApiCall& before = call.after == kNone ? call : process.calls[call.after];
  const auto usual = process.usual_gaps.find({before.place, call.place});
  PlaceId seen = during(call.thread, usual == process.usual_gaps.end() ? kNowhere : usual->second);
  if (seen == kNowhere && before.thread != call.thread) seen = during(before.thread, kNowhere);
  // A line that follows the gap says more than a range around it.
  const auto is_code = [&](PlaceId id) { return places[id].kind == Place::Kind::kCode; };
  const bool follows = seen == kNowhere || (!is_code(seen) && is_code(call.place));
  return {follows ? call.place : seen, follows, seen};
}

}  // namespace wg::model
