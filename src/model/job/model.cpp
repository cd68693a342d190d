#include "model/job/model.h"

#include <algorithm>
#include <future>

#include "base/error.h"
#include "model/job/build.h"
#include "model/job/bulk.h"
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

// PyTorch's autograd threads work for the thread that called backward(), and are in its ranges.
std::map<Key<2>, int64_t> Employers(const Selection& selection) {
  std::map<int64_t, int64_t> callers;
  selection.Without(kByTime).Scan<store::OriginRow>(store::kAllColumns, [&](const auto& row) {
    if (row.kind == "backward") callers.try_emplace(row.process, row.thread);
  });
  std::map<Key<2>, int64_t> employers;
  selection.Scan<store::ThreadRow>(store::kAllColumns, [&](const store::ThreadRow& row) {
    if (row.name.view.starts_with("pt_autograd") && callers.contains(row.process)) {
      employers[{row.process, row.thread}] = callers[row.process];
    }
  });
  return employers;
}

void PlaceCalls(Process& process, Places& places, const std::map<Key<2>, int64_t>& employers) {
  static const Places::Ranges kNoRanges;
  using RangeCursor = std::pair<const Places::Ranges*, size_t>;
  const auto cursor_of = [&](int64_t thread) {
    const auto found = places.ranges().find({process.number, thread});
    return RangeCursor(found == places.ranges().end() ? &kNoRanges : &found->second, 0);
  };
  std::vector<std::array<RangeCursor, 2>> cursors;
  for (const Thread& thread : process.threads) {
    const auto employer = employers.find({process.number, thread.id});
    cursors.push_back({cursor_of(thread.id), employer == employers.end()
                                                 ? RangeCursor(&kNoRanges, 0)
                                                 : cursor_of(employer->second)});
  }
  for (Call& call : process.calls) {
    for (auto& [ranges, cursor] : cursors[call.thread]) {
      if (call.place == kNowhere) call.place = places.InRanges(*ranges, cursor, call.start_ns);
    }
    if (call.place == kNowhere) call.place = places.OfName(call.name, Place::Kind::kCall);
  }
}

// One gap may hold too few samples to tell, or none. All those between the same two lines do tell.
void PoolSamples(Process& process, const Places& places) {
  std::map<Key<2>, std::pair<int64_t, Places::Votes>> pools;
  for (const Landmark& mark : process.landmarks) {
    const Call& call = process.calls[mark.call];
    const int64_t gap_ns = process.GapBefore(call);
    if (gap_ns <= process.pace.long_gap_ns) continue;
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
  // Begun this late, they fill the time in which linking leaves a second core free.
  auto ranges = std::async([&] { places.LoadRanges(selection); });
  places.LoadSamples(selection);
  std::map<int64_t, SyncTargets> syncs = LoadSyncs(selection);
  std::map<int64_t, Stretches> unobserved = UnobservedByProcess(selection.trace());
  for (auto& [number, tasks] : all_tasks.get()) {
    Join(processes.emplace_back(std::move(calls[number])), std::move(tasks));
    processes.back().unobserved = std::move(unobserved[number]);
  }
  LoadCosts(selection, processes);

  // Neither writes a field that the other uses.
  auto placed = std::async([&] {
    ranges.get();
    places.NameRanges();
    const auto employers = Employers(selection);
    for (Process& process : processes) PlaceCalls(process, places, employers);
  });
  for (Process& process : processes) {
    MeasureHost(process);
    Link(process, syncs[process.number]);
    FindCuts(process);
    span.Include(process.span.start_ns);
    span.Include(process.span.end_ns);
  }
  placed.get();
  if (places.has_samples()) {
    for (Process& process : processes) PoolSamples(process, places);
  }
  span = span.ClippedTo(selection.window());
}

GapPlace Model::PlaceOfGap(const Process& process, const Call& call, int64_t from_ns) const {
  const auto during = [&](uint32_t thread, PlaceId usual) {
    return places.During(process.number, process.threads[thread].id, {from_ns, call.start_ns},
                         usual);
  };
  const Call& before = call.after == kNone ? call : process.calls[call.after];
  const auto usual = process.usual_gaps.find({before.place, call.place});
  PlaceId seen = during(call.thread, usual == process.usual_gaps.end() ? kNowhere : usual->second);
  if (seen == kNowhere && before.thread != call.thread) seen = during(before.thread, kNowhere);
  // A line that follows the gap says more than a range around it.
  const auto is_code = [&](PlaceId id) { return places[id].kind == Place::Kind::kCode; };
  const bool follows = seen == kNowhere || (!is_code(seen) && is_code(call.place));
  return {follows ? call.place : seen, follows, seen};
}

}  // namespace wg::model
