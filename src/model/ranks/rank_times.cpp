#include "model/ranks/rank_times.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "collectives/matching.h"
#include "collectives/reader.h"
#include "model/columns.h"
#include "model/job/event_counts.h"
#include "model/ranks/blame.h"
#include "model/ranks/window_edges.h"

namespace wg::model {
namespace {

using collectives::Call;
using store::TableId;

std::map<Key<2>, TimeSpans> ReadCompute(const store::Trace& trace, TimeSpan span) {
  KeyMap<2, std::vector<TimeSpan>> lists;
  std::vector<std::optional<bool>> communicates(trace.text_count());
  store::ChunkReader reader(trace);
  for (const TableId table : {TableId::kernels, TableId::graphs}) {
    for (const store::Chunk& chunk : trace.chunks(table)) {
      if (chunk.max_ns < span.start_ns || chunk.min_ns > span.end_ns) continue;
      reader.Load(chunk, ColumnsNamed(table, {"name", "start_ns", "end_ns", "process", "device"}));
      const auto column = [&](std::string_view name) { return Loaded(reader, table, name); };
      const auto names = column("name"), starts = column("start_ns"), ends = column("end_ns"),
                 processes = column("process"), devices = column("device");
      for (size_t i = 0; i < reader.size(); ++i) {
        std::optional<bool>& known = communicates[names[i]];
        if (!known) known = collectives::IsCommunication(trace.text(names[i]).view);
        const TimeSpan kernel{starts[i], ends[i]};
        if (!*known && Elapsed(starts[i], ends[i]) != kNull && span.Touches(kernel))
          lists[{processes[i], devices[i]}].push_back(kernel);
      }
    }
  }
  std::map<Key<2>, TimeSpans> compute;
  for (auto list = lists.begin(); list != lists.end(); ++list)
    compute.emplace(list->first, TimeSpans(std::move(list.value())));
  return compute;
}

void MeasureExposure(RankStretch& stretch) {
  const TimeSpans none;
  std::vector<uint32_t> by_start;
  for (const collectives::Member& member : stretch.traffic.members) {
    const auto found = stretch.compute.find({member.process, member.device});
    const TimeSpans& compute = found != stretch.compute.end() ? found->second : none;
    by_start = member.calls;
    std::ranges::sort(by_start, {},
                      [&](uint32_t index) { return stretch.traffic.calls[index].start_ns; });
    int64_t covered_until_ns = -kNever;
    const auto expose = [&](int64_t start_ns, int64_t end_ns) -> int64_t {
      const TimeSpan rest{std::max(start_ns, covered_until_ns), end_ns};
      covered_until_ns = std::max(covered_until_ns, end_ns);
      return rest.empty() ? 0 : rest.length_ns() - compute.Within(rest);
    };
    for (const uint32_t index : by_start) {
      const Call& call = stretch.traffic.calls[index];
      if (!call.timed()) continue;
      const int64_t ready_ns = call.end_ns - call.transfer_ns();
      stretch.costs[index].exposed_wait_ns = expose(call.start_ns, ready_ns);
      stretch.costs[index].exposed_transfer_ns = expose(ready_ns, call.end_ns);
    }
  }
}

RankStretch ReadRankStretch(const store::Trace& trace, TimeSpan span, TimeSpan with_margins) {
  RankStretch stretch{span};
  auto compute = Async([&] { return ReadCompute(trace, with_margins); });
  collectives::Reader reader;
  reader.Add(trace, {.from_ns = std::max(with_margins.start_ns, -store::kMaxTimeNs),
                     .to_ns = std::min(with_margins.end_ns, store::kMaxTimeNs)});
  stretch.traffic = reader.Finish();
  Match(stretch.traffic);
  LeaveOutWindowEdges(CaptureWindows(trace), stretch.traffic);
  stretch.compute = compute.get();
  stretch.costs.resize(stretch.traffic.calls.size());
  MeasureExposure(stretch);
  PassOnBlame(stretch);
  return stretch;
}

// A stretch holds fewer events than a whole model may, since it is read beside one.
int64_t EventsInStretch(const EventCounts& events, const ModelLimits& limits) {
  return events.total() <= limits.whole_events ? limits.whole_events + 1
                                               : limits.reach_stretches * limits.stretch_events;
}

}  // namespace

void ForEachRankStretch(const store::Trace& trace, TimeSpan window, const ModelLimits& limits,
                        const std::function<void(const RankStretch&)>& visit) {
  const EventCounts events(trace);
  const int64_t size = EventsInStretch(events, limits);
  const int64_t margin = events.total() < size ? size : size / 8;
  for (int64_t first = events.Before(window.start_ns), from_ns = window.start_ns;; first += size) {
    const int64_t to_ns =
        std::clamp(events.TimeAt(first + size), from_ns, std::max(from_ns, window.end_ns));
    if (to_ns == from_ns && to_ns < window.end_ns) continue;
    const bool is_last = to_ns >= window.end_ns;
    visit(ReadRankStretch(
        trace, {from_ns == window.start_ns ? -kNever : from_ns, is_last ? kNever : to_ns},
        {std::min(from_ns, events.TimeAt(first - margin)),
         std::max(to_ns, events.TimeAt(std::min(first + size, events.Before(to_ns)) + margin))}));
    if (is_last) return;
    from_ns = to_ns;
  }
}

RankStretch LastRankStretch(const store::Trace& trace) {
  const EventCounts events(trace);
  const TimeSpan last{events.TimeAt(events.total() - EventsInStretch(events, {})), kNever};
  return ReadRankStretch(trace, last, last);
}

RankFilter::RankFilter(const Selection& selection) {
  if ((selection.kinds() & kByDevice) != 0) devices_ = selection.filter().devices;
  if ((selection.kinds() & kByProcess) == 0) return;
  processes_.emplace();
  selection.Without(~kByProcess)
      .Scan<store::ProcessRow>(store::Columns(&store::ProcessRow::process),
                               [&](const auto& row) { processes_->insert(row.process); });
}

bool RankFilter::Passes(int64_t process, int64_t device) const {
  return (!processes_ || processes_->contains(process)) && IsChosen(devices_, device);
}

}  // namespace wg::model
