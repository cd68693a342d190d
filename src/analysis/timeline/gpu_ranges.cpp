// Projects each range onto the streams: from the start of the first work that was launched inside
// it to the end of the last.
#include <set>
#include <tuple>

#include "analysis/timeline/stages.h"
#include "model/columns.h"
#include "model/ranges/origins.h"
#include "model/ranges/range_sweep.h"
#include "store/scan.h"
#include "store/spool.h"

namespace wg::analysis::timeline {
namespace {

struct Projection {
  TimeSpan span;
  int64_t device, stream;
  SweptRange range;
};

// Of two that cover the same work, the outer range comes first.
struct DrawnOrder {
  auto operator()(const Projection& one) const {
    return std::tuple(one.span.start_ns, -one.span.end_ns, one.range.time_ns, -one.range.end_ns);
  }
};

// A call made for another thread, as PyTorch's autograd thread does for the one in backward().
struct Errand {
  int64_t time_ns, process, thread, for_thread;
};

// A graph's node has its capture as an origin too, but that range was over long before it ran.
TimeOrder<Errand> ErrandsInOrder(const store::Trace& trace) {
  const auto origins = std::make_shared<const Origins>(trace);
  std::vector<const store::Chunk*> chunks;
  for (const store::TableId table : kWorkTables) {
    for (const store::Chunk& chunk : trace.chunks(table)) {
      if (!origins->empty()) chunks.push_back(&chunk);
    }
  }
  const auto load = [origins](store::ChunkReader& reader, const store::Chunk& chunk, auto& items) {
    reader.Load(chunk, ColumnsNamed(chunk.table, {"call_start_ns", "process", "thread", "origin"}));
    const auto column = [&](std::string_view name) { return Loaded(reader, chunk.table, name); };
    const auto calls = column("call_start_ns"), processes = column("process"),
               threads = column("thread"), numbers = column("origin");
    for (size_t i = 0; i < reader.size(); ++i) {
      origins->ForEachMoment(processes[i], numbers[i], calls[i], [&](int64_t thread, int64_t ns) {
        if (ns == calls[i]) items.push_back({ns, processes[i], threads[i], thread});
      });
    }
  };
  return {trace, std::move(chunks), load};
}

class Projector {
 public:
  Projector(const store::Trace& trace, std::vector<bool> names, const BuildOptions& options)
      : names_(std::move(names)), options_(options), errands_(ErrandsInOrder(trace)) {}

  void Open(const SweptRange& range) {
    if (!names_[range.name]) return;
    std::vector<OpenRange>& open = open_[{range.process, range.thread}];
    if (open.size() < TrackFiller::kMaxRows) open.push_back({range});
  }

  void Close(const SweptRange& range) {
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

  void Launch(const Work& work) {
    if (work.duration_ns() == kNull) return;
    ExtendAll(work.thread, work);
    ExtendAll(kAnyThread, work);
    if (std::exchange(now_ns_, work.time_ns) != work.time_ns) errands_now_.clear();
    for (const Errand* next = nullptr; (next = errands_.Peek()) && next->time_ns <= now_ns_;
         errands_.Pop()) {
      if (next->time_ns == now_ns_)
        errands_now_.insert({next->process, next->thread, next->for_thread});
    }
    for (const auto& [process, thread, for_thread] : errands_now_) {
      if (process == work.process && thread == work.thread) ExtendAll(for_thread, work);
    }
  }

  store::Spool<Projection, DrawnOrder> projections;

 private:
  struct OpenRange {
    SweptRange range;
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
  TimeOrder<Errand> errands_;
  int64_t now_ns_ = kNull;
  std::set<Key<3>> errands_now_;            // Process, thread, and the thread that it is for.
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

  Projector projector(timeline.trace(), std::move(names), options);
  const Selection all(timeline.trace());
  SweepRanges(all, all, projector);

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
