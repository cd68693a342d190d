// Projects each range onto the streams: from the start of the first work that was launched inside
// it to the end of the last.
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
  Projector(std::vector<bool> names, const BuildOptions& options)
      : names_(std::move(names)), options_(options) {}

  void Open(const HostRange& range) override {
    if (!names_[range.name]) return;
    std::vector<OpenRange>& open = open_[{range.process, range.thread}];
    if (open.size() < TrackFiller::kMaxRows) open.push_back({range});
  }

  void Close(const HostRange& range) override {
    if (!names_[range.name]) return;
    options_.check();
    std::vector<OpenRange>& open = open_[{range.process, range.thread}];
    const auto found = std::ranges::find_if(open, [&](const OpenRange& one) {
      return one.range.time_ns == range.time_ns && one.range.end_ns == range.end_ns &&
             one.range.name == range.name;
    });
    if (found == open.end()) return;
    for (const Projection& projection : found->streams) projections.Add(projection);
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
    std::vector<Projection> streams;
  };

  void ExtendAll(int64_t thread, const Work& work) {
    const auto found = open_.find({work.process, thread});
    if (found == open_.end()) return;
    for (OpenRange& open : found.value()) Extend(open, work);
  }

  static void Extend(OpenRange& open, const Work& work) {
    auto stream = std::ranges::find_if(open.streams, [&](const Projection& one) {
      return one.stream == work.stream && one.device == work.device;
    });
    if (stream == open.streams.end()) {
      stream = open.streams.insert(stream, {{}, work.device, work.stream, open.range});
    }
    stream->span.Include(work.start_ns);
    stream->span.Include(work.end_ns);
  }

  std::vector<bool> names_;
  const BuildOptions& options_;
  KeyMap<2, std::vector<OpenRange>> open_;  // By process and thread.
};

}  // namespace

std::vector<Track> GpuRangeTracks(const Timeline& timeline, const BuildOptions& options) {
  // An operator mostly holds one kernel, which it would only repeat.
  using store::RangeRow;
  std::vector<bool> names(timeline.trace().text_count());
  bool any = false;
  store::Scan<RangeRow>(timeline.trace(), store::Columns(&RangeRow::name, &RangeRow::kind),
                        [&](const RangeRow& row) {
                          if (row.kind == "operator" || row.kind == "python") return;
                          names[row.name.id] = any = true;
                        });
  if (!any) return {};

  Projector projector(std::move(names), options);
  const Selection all(timeline.trace());
  projector.Run(all, all);

  const auto arena = std::make_shared<Arena>(options.memory_bytes);
  std::map<TrackKey, TrackFiller> fillers;
  projector.projections.ForEach([&](const Projection& one) {
    const TrackKey key{TrackKind::kGpuRanges, one.device, one.range.process, one.stream};
    fillers.try_emplace(key, key, arena)
        .first->second.Add({one.span.start_ns - timeline.origin_ns(),
                            one.span.end_ns - timeline.origin_ns(),
                            Label(EventKind::kGpuRange, one.range.name)});
  });
  std::vector<Track> tracks;
  tracks.reserve(fillers.size());
  for (auto& [key, filler] : fillers) tracks.push_back(filler.Finish());
  return tracks;
}

}  // namespace wg::analysis::timeline
