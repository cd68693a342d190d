#include "model/job/model.h"

#include <algorithm>

#include "base/parallel.h"
#include "model/job/build.h"
#include "model/job/history.h"
#include "model/job/quantiles.h"
#include "model/null_times.h"
#include "model/operators/task_sites.h"
#include "store/back_ends.h"

namespace wg::model {
namespace {

// An autograd thread is also in the ranges of the thread that waits for it in backward().
void PlaceCalls(Process& process, Places& places, const BackwardCallers& callers) {
  struct RangeCursor {
    const HostActivity::Ranges* ranges = nullptr;
    size_t next = 0;
  };
  KeyMap<1, RangeCursor> cursors;
  for (const auto& [thread, ranges] : process.host.ranges) cursors[{thread}] = {&ranges};
  const auto place_in = [&](int64_t thread, int64_t time_ns) {
    const auto found = cursors.find({thread});
    if (found == cursors.end()) return kNowhere;
    return places.InRanges(*found->second.ranges, found.value().next, time_ns);
  };
  for (ApiCall& call : process.calls) {
    const int64_t thread = process.threads[call.thread].id;
    if (call.place == kNowhere) call.place = place_in(thread, call.start_ns);
    if (call.place == kNowhere && !cursors.empty()) {
      call.place = place_in(callers.Of(process.number, thread, call.start_ns), call.start_ns);
    }
    if (call.place == kNowhere) call.place = places.OfName(call.name, Place::Kind::kCall);
  }
}

// XLA's workers queue host functions as the program's thread does, but launch no kernels.
void FindPoolWorkers(Process& process) {
  if (process.threads.size() < 2 && process.works_for.empty()) return;
  std::vector<int64_t> kernels(process.threads.size());
  for (const Task& task : process.called())
    kernels[process.calls[task.call].thread] += task.computes();
  const auto main = std::ranges::max_element(kernels);
  for (const ApiCall& call : process.calls) {
    if (call.kind != CallKind::kHostFunction || *main == 0) continue;
    process.works_for.try_emplace(
        {process.threads[call.thread].id},
        kernels[call.thread] == 0 ? process.threads[main - kernels.begin()].id : kNull);
  }
  for (Thread& thread : process.threads) {
    const auto found = process.works_for.find({thread.id});
    if (found != process.works_for.end()) thread.works_for = found->second;
  }
}

// A short gap holds few CPU samples or none, so pool those of all gaps between the same two lines.
void FindUsualGapPlaces(Process& process) {
  std::map<Key<2>, std::tuple<int64_t, HostActivity::Votes, Quantiles>> pools;
  for (const NotableCall& notable : process.notable_calls) {
    const ApiCall& call = process.calls[notable.call];
    const int64_t gap_ns = process.GapBefore(call);
    if (gap_ns <= process.typical.long_gap_ns) continue;
    auto& [total_ns, votes, lengths] = pools[{process.calls[call.after].place, call.place}];
    AddTo(total_ns, gap_ns);
    lengths.Add(gap_ns);
    process.host.Vote(process.CallerId(call.thread), {call.start_ns - gap_ns, call.start_ns},
                      votes);
  }
  constexpr int64_t kLeastSampledNs = 2'000'000;
  for (auto& [ends, pool] : pools) {
    auto& [total_ns, votes, lengths] = pool;
    // A gap also holds the dispatch of the two calls, and a row of samples may reach into it.
    int64_t of_calls_ns = 0;
    for (const int64_t place : ends) {
      if (auto call = votes.extract(static_cast<PlaceId>(place))) AddTo(of_calls_ns, call.mapped());
    }
    const auto most = std::ranges::max_element(votes, {}, &HostActivity::Votes::value_type::second);
    const bool clear = most != votes.end() && most->second >= of_calls_ns / 5 &&
                       most->second >= std::max(kLeastSampledNs, total_ns / 10);
    process.usual_gaps[ends] = {clear ? most->first : kNowhere, lengths.Median(0)};
  }
}

// A stall is not where its gap is usually spent, so even a single sample of its own says more.
PlaceId PlaceOfStall(const HostActivity& host, int64_t thread, TimeSpan span, PlaceId usual) {
  HostActivity::Votes votes;
  host.Vote(thread, span, votes);
  const auto most = std::ranges::max_element(
      votes, {}, [&](const auto& each) { return std::pair(each.second, each.first != usual); });
  return most != votes.end() && most->second >= span.length_ns() / 3 ? most->first : usual;
}

std::map<int64_t, HostActivity> LoadSamples(JobInfo& job, const Part& part) {
  std::map<int64_t, HostActivity> processes;
  part.Scan<store::CpuSampleRow>(job.selection, [&](const store::CpuSampleRow& row) {
    processes[row.process].samples[row.thread].push_back(
        {row.start_ns, row.end_ns, row.stack, job.places.OfStack(row.process, row.stack),
         row.reason == "read" || row.reason == "disk", row.reason == "write",
         row.reason == "lock"});
  });
  for (auto& [process, host] : processes) {
    Quantiles lengths;
    for (auto& [thread, samples] : host.samples) {
      std::ranges::sort(samples, {}, &HostActivity::CpuSample::end_ns);
      for (const auto& sample : samples) lengths.Add(sample.end_ns - sample.start_ns);
    }
    // Most rows of a busy thread are single samples. No one asks for samples that lie further
    // apart.
    constexpr int64_t kLongestIntervalNs = 11'000'000;
    host.sample_interval_ns = std::min(lengths.Percentile(25, 0), kLongestIntervalNs);
  }
  return processes;
}

Model WorkAndRanges(JobInfo& job, const Part& part) {
  Model model{.selection = job.selection, .places = job.places, .run = job.run, .part = part};
  auto loading = Async([&] { return LoadRanges(job, part); });
  std::map<int64_t, Process> all_tasks = LoadTasks(job, part);
  for (auto& [number, tasks] : all_tasks) {
    Process joined;
    Join(joined, std::move(tasks));
    tasks = std::move(joined);
  }
  for (auto& [number, host] : loading.get()) {
    all_tasks[number].number = number;
    all_tasks[number].host = std::move(host);
  }
  for (auto& [number, process] : all_tasks) model.processes.push_back(std::move(process));
  return model;
}

void LinkProcess(JobInfo& job, Process& process, const SyncTargets& syncs,
                 const JobInfo::Calibration* calibration) {
  if (calibration != nullptr) {
    process.typical = calibration->typical;
  } else {
    MeasureHost(process);
  }
  Link(job, process, syncs);
  if (calibration != nullptr) process.typical = calibration->typical;
  FindCallOverheads(process);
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

JobInfo::JobInfo(const Selection& selected, TimeSpan wanted)
    : selection(selected),
      wanted_from_ns(wanted.start_ns),
      run(Extent(selected.trace()).ClippedTo(selected.window())),
      observed(selected.trace(), wanted),
      places(selected),
      backward_callers(selected) {
  selection.Scan<store::DeviceRow>(store::kAllColumns, [&](const store::DeviceRow& device) {
    if (store::TraitsOf(device.api.view).has_dependent_launch) cuda_devices.insert(device.device);
  });
  selection.Scan<store::CostRow>(
      store::kAllColumns, [&](const store::CostRow& row) { costs[row.process].push_back(row); });
  for (uint32_t text = 0; text < selection.trace().text_count(); ++text) {
    has_polls |= selection.trace().text(text).view.ends_with("Query");
    has_mpi |= selection.trace().text(text).view == "mpi";
  }
}

bool JobInfo::LacksTimes(store::ChunkReader& reader, const store::Chunk& chunk) const {
  const bool earlier = in_parts && wanted_from_ns > selection.window().start_ns &&
                       chunk.min_ns <= chunk.max_ns && chunk.max_ns < wanted_from_ns;
  return (chunk.keyed || !earlier) && HasNullTimes(reader, chunk);
}

Model BuildModel(JobInfo& job, const Part& part, const History* history) {
  if (!part.with_calls) return WorkAndRanges(job, part);
  Model model{.selection = job.selection, .places = job.places, .run = job.run, .part = part};
  auto loading_tasks = Async([&] { return LoadTasks(job, part); });
  std::map<int64_t, Process> calls = LoadCalls(job, part);
  // Start this after the calls are loaded, so that it runs beside the single-threaded link step.
  auto loading_ranges = Async([&] { return LoadRanges(job, part); });
  std::map<int64_t, HostActivity> samples = LoadSamples(job, part);
  std::map<int64_t, SyncTargets> syncs = LoadSyncs(job, part);
  std::map<int64_t, Process> all_tasks = loading_tasks.get();
  if (history != nullptr) {
    for (const auto& [number, process] : calls) all_tasks[number].number = number;
  }
  const auto calibration_of = [&](const Process& process) -> const JobInfo::Calibration* {
    const auto found = job.calibrations.find(process.number);
    return history != nullptr && found != job.calibrations.end() ? &found->second : nullptr;
  };
  model.processes.reserve(all_tasks.size());
  for (auto& [number, tasks] : all_tasks) {
    Process& process = model.processes.emplace_back(std::move(calls[number]));
    process.began_earlier = part.by_launch && part.span.start_ns != -kNever;
    if (history != nullptr) history->AddTo(process, tasks, part.span.start_ns);
    Join(process, std::move(tasks));
    process.unobserved = &job.observed.MissedIn(number);
    process.host = std::move(samples[number]);
    // A part of a long run may have no detail window of its own.
    if (const auto found = job.calibrations.find(number); found != job.calibrations.end()) {
      process.sampled_places = found->second.sampled_places;
      process.unseen_waits = found->second.unseen_waits;
      process.works_for = found->second.works_for;
    }
    FindPoolWorkers(process);
    AddUnseenWaits(process, job.places.stacks());
  }
  LoadCosts(job, part, model.processes);

  // Placing and linking write different fields of a call, so they can run in parallel.
  auto placing = Async([&] {
    std::map<int64_t, HostActivity> ranges = loading_ranges.get();
    job.places.NameRanges();
    for (Process& process : model.processes) {
      process.host.ranges = std::move(ranges[process.number].ranges);
      if (HasDetailWindows(job.selection.trace())) PlaceLikeSampledCalls(process, job.places);
      PlaceCalls(process, job.places, job.backward_callers);
    }
  });
  for (Process& process : model.processes) {
    LinkProcess(job, process, syncs[process.number], calibration_of(process));
    if (process.tasks.empty()) continue;
    model.span.Include(process.span.start_ns);
    model.span.Include(process.span.end_ns);
  }
  placing.get();
  for (Process& process : model.processes) {
    if (!process.host.samples.empty()) FindUsualGapPlaces(process);
    if (const JobInfo::Calibration* calibration = calibration_of(process)) {
      for (const auto& [ends, usual] : calibration->usual_gaps) process.usual_gaps[ends] = usual;
    }
  }
  model.span = model.span.ClippedTo(job.selection.window());
  return model;
}

GapPlace Model::PlaceOfGap(const Process& process, const ApiCall& call, int64_t from_ns) const {
  const auto during = [&](uint32_t thread, PlaceId usual) {
    return places.During(process.host, process.CallerId(thread), {from_ns, call.start_ns}, usual);
  };
  const ApiCall& before = call.after == kNone ? call : process.calls[call.after];
  const auto found = process.usual_gaps.find({before.place, call.place});
  UsualGap usual = found == process.usual_gaps.end() ? UsualGap() : found->second;
  constexpr int64_t kTimesUsual = 3, kShortestStallNs = 5'000'000;
  if (const int64_t gap_ns = process.GapBefore(call);
      usual.median_ns > 0 && gap_ns >= kShortestStallNs && gap_ns / kTimesUsual > usual.median_ns) {
    usual.place = PlaceOfStall(process.host, process.CallerId(call.thread),
                               {from_ns, call.start_ns}, usual.place);
  }
  PlaceId seen = during(call.thread, usual.place);
  if (seen == kNowhere && before.thread != call.thread) seen = during(before.thread, kNowhere);
  // A line that follows the gap says more than a range around it.
  const auto is_code = [&](PlaceId id) { return places[id].kind == Place::Kind::kCode; };
  const bool follows = seen == kNowhere || (!is_code(seen) && is_code(call.place));
  return {follows ? call.place : seen, follows, seen};
}

}  // namespace wg::model
