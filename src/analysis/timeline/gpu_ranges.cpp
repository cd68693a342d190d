// Projects each range onto the streams: from the start of the first work that was launched inside
// it to the end of the last. One that is still open reaches to the end of the trace.
#include <map>
#include <tuple>

#include "analysis/timeline/stages.h"
#include "model/ranges/range_sweep.h"
#include "store/scan.h"
#include "store/spool.h"

namespace wg::analysis::timeline {
namespace {

struct Projection {
  TimeSpan span;
  int64_t device, stream;
  HostRange range;
};

// Of two that cover the same work, the outer range comes first.
struct DrawnOrder {
  auto operator()(const Projection& one) const {
    return std::tuple(one.span.start_ns, -one.span.end_ns, one.range.time_ns, -one.range.end_ns);
  }
};

// The ranges in which a graph was captured are not projected: they were over long before it ran.
class Projector : public RangeSweep {
 public:
  Projector(std::vector<bool> names, const StageInput& input, int64_t from_ns)
      : names_(std::move(names)), input_(input), from_ns_(from_ns) {}

  void Open(const HostRange& range) override {
    if (!names_[range.name]) return;
    input_.ReportProgress(from_ns_, range.time_ns - input_.timeline.origin_ns());
    std::vector<OpenRange>& open = open_[{range.process, range.thread}];
    if (open.size() < TrackFiller::kMaxRows) open.push_back({range});
  }

  void Close(const HostRange& range) override {
    if (!names_[range.name]) return;
    std::vector<OpenRange>& open = open_[{range.process, range.thread}];
    const auto found = std::ranges::find_if(open, [&](const OpenRange& one) {
      return one.range.time_ns == range.time_ns && one.range.end_ns == range.end_ns &&
             one.range.name == range.name;
    });
    if (found == open.end()) return;
    for (auto [stream, span] : found->streams) {
      if (range.end_ns == kNever) span.end_ns = kNever;
      projections.Add({span, stream[0], stream[1], range});
    }
    open.erase(found);
  }

  void Launch(const Work& work, const WorkMoments& moments) override {
    if (work.duration_ns() == kNull) return;
    moments.launch.ForEachThread([&](int64_t thread) { ExtendAll(thread, work); });
  }

  store::Spool<Projection, DrawnOrder> projections;

 private:
  struct OpenRange {
    HostRange range;
    std::map<Key<2>, TimeSpan> streams;  // By device and stream.
  };

  void ExtendAll(int64_t thread, const Work& work) {
    const auto found = open_.find({work.process, thread});
    if (found == open_.end()) return;
    for (OpenRange& open : found.value()) {
      TimeSpan& span = open.streams[{work.device, work.stream}];
      span.Include(work.start_ns);
      span.Include(work.end_ns);
    }
  }

  std::vector<bool> names_;
  const StageInput& input_;
  int64_t from_ns_;
  KeyMap<2, std::vector<OpenRange>> open_;  // By process and thread.
};

// By text id. An operator mostly holds one kernel, which its projection would only repeat.
std::vector<bool> ProjectedNames(const Selection& selection) {
  using store::RangeRow;
  std::vector<bool> names(selection.trace().text_count());
  selection.Scan<RangeRow>(store::Columns(&RangeRow::name, &RangeRow::kind),
                           [&](const RangeRow& row) {
                             if (row.kind != "operator" && row.kind != "python")
                               names[row.name.id] = true;
                           });
  return names;
}

}  // namespace

std::vector<Track> GpuRangeTracks(const StageInput& input) {
  const store::Trace& trace = input.timeline.trace();
  const int64_t origin_ns = input.timeline.origin_ns();
  constexpr std::array kRanges{store::TableId::ranges};
  // New work lengthens the projections of the ranges that were open at its launch,
  const int64_t from_ns = input.StartOfChunksReaching(
      kRanges, std::min(input.ChangedFrom(kWorkTables), input.ChangedFrom(kRanges)));
  // and a projection that starts after that time may be of a range that was over before it.
  const int64_t swept_from_ns =
      input.StartOfChunksReaching(kRanges, input.StartOfChunksReaching(kWorkTables, from_ns));
  TrackFillers fillers(input, from_ns);
  std::vector<bool> names =
      ProjectedNames({trace, {.from_ns = swept_from_ns > 0 ? swept_from_ns : kNull}});
  if (std::ranges::count(names, true) == 0) return fillers.Finish();
  Projector projector(std::move(names), input, swept_from_ns);
  projector.Run(trace, trace, origin_ns + swept_from_ns);

  projector.projections.ForEach([&](const Projection& one) {
    const bool open = one.span.end_ns == kNever;
    const Event event{one.span.start_ns - origin_ns,
                      open ? input.timeline.duration_ns() : one.span.end_ns - origin_ns,
                      Label(EventKind::kGpuRange, one.range.name, open)};
    TrackFiller& filler =
        fillers[{TrackKind::kGpuRanges, one.device, one.range.process, one.stream}];
    // The sweep may have missed an open range's first work, but then its projection was kept.
    if (open && filler.ClaimKeptOpen(event.label)) return;
    if (event.start_ns >= from_ns) filler.Add(event);
  });
  return fillers.Finish();
}

}  // namespace wg::analysis::timeline
