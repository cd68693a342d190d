// Sampled values, and the memory that is allocated, as series.
#include <deque>

#include "analysis/timeline/stages.h"
#include "base/key_map.h"
#include "model/time_order.h"
#include "store/live_blocks.h"
#include "store/scan.h"

namespace wg::analysis::timeline {
namespace {

using store::AllocationRow;
using store::SampleRow;

// A stage's series: those that it had, and then new ones in the order of their first points.
class SeriesSet {
 public:
  SeriesSet(const StageInput& input, int64_t from_ns) : input_(input), from_ns_(from_ns) {
    for (const auto& track : input.earlier.tracks) {
      if (track->key.kind == TrackKind::kSeries) PlaceOf(*track);
    }
  }

  // `key` tells series apart cheaply. `describe` makes the track of one that is new to it.
  template <class Describe>
  size_t PlaceOf(const Key<7>& key, Describe describe) {
    const auto found = by_key_.find(key);
    return found != by_key_.end() ? found->second : by_key_[key] = PlaceOf(describe());
  }

  // In order of time, which is on the trace's clock.
  void Add(size_t place, int64_t time_ns, double value) {
    time_ns -= input_.timeline.origin_ns();
    if (time_ns < from_ns_) return;
    input_.options.progress(1);  // The threads' tracks are nearly all of this stage.
    builders_[place].Add(time_ns, value);
  }

  std::vector<Track> Finish() {
    for (size_t i = 0; i < tracks_.size(); ++i) {
      tracks_[i].series = builders_[i].Finish(input_.timeline.duration_ns());
    }
    return std::move(tracks_);
  }

 private:
  size_t PlaceOf(const Track& track) {
    const auto [found, is_new] = by_id_.try_emplace(track.Id(), tracks_.size());
    if (is_new) {
      tracks_.push_back(track);
      builders_.emplace_back(input_.timeline.index().pieces, track.series, from_ns_);
    }
    return found->second;
  }

  const StageInput& input_;
  int64_t from_ns_;
  KeyMap<7, size_t> by_key_;
  std::map<std::string, size_t> by_id_;
  std::vector<Track> tracks_;
  std::deque<SeriesBuilder> builders_;
};

void AddSamples(const store::Trace& trace, int64_t from_ns, SeriesSet& set) {
  struct Point {
    int64_t time_ns;
    size_t series;
    double value;
  };
  const auto load = [&](store::ChunkReader& reader, const store::Chunk& chunk, auto& points) {
    store::ScanChunk<SampleRow>(reader, chunk, store::kAllColumns, [&](const SampleRow& row) {
      if (row.time_ns == kNull) return;
      const size_t series = set.PlaceOf(
          {0, row.device, row.process, row.thread, row.name.id, row.source.id, row.unit.id}, [&] {
            return Track{.key = {TrackKind::kSeries, row.device, row.process, row.thread},
                         .name = std::string(row.name.view),
                         .source = std::string(row.source.view),
                         .unit = std::string(row.unit.view)};
          });
      points.push_back({row.time_ns, series, row.value});
    });
  };
  std::vector<const store::Chunk*> chunks;
  for (const store::Chunk& chunk : trace.chunks(SampleRow::kTable)) {
    if (chunk.max_ns >= from_ns) chunks.push_back(&chunk);
  }
  TimeOrder<Point>(trace, std::move(chunks), load).ForEach([&](const Point& point) {
    set.Add(point.series, point.time_ns, point.value);
  });
}

// What is live depends on all that came before, so this always reads from the first allocation.
void AddMemory(const store::Trace& trace, SeriesSet& set) {
  store::LiveBlocks<size_t> live;
  std::map<size_t, double> live_bytes;  // By series.
  const auto add = [&](const Timed<AllocationRow>& timed) {
    const AllocationRow& row = timed.row;
    if (row.time_ns == kNull) return;
    live.End(row, [&](size_t series, int64_t bytes) {
      set.Add(series, row.time_ns, live_bytes[series] -= static_cast<double>(bytes));
    });
    if (row.operation == "free" || row.bytes <= 0) return;
    const int64_t device = row.memory == "pinned" ? kNull : row.device;
    const size_t series = set.PlaceOf({1, device, row.process, row.memory.id}, [&] {
      return Track{
          .key = {TrackKind::kSeries, device, row.process},
          .name = std::string(row.memory.empty() ? "allocated" : row.memory.view) + " memory",
          .source = "memory",
          .unit = "bytes"};
    });
    set.Add(series, row.time_ns, live_bytes[series] += static_cast<double>(row.bytes));
    live.Begin(row, series, row.bytes);
  };
  RowsInOrder<AllocationRow>(trace, store::kAllColumns, &AllocationRow::time_ns).ForEach(add);
}

}  // namespace

std::vector<Track> SeriesTracks(const StageInput& input) {
  const store::Trace& trace = input.timeline.trace();
  const int64_t from_ns = input.ChangedFrom(std::array{SampleRow::kTable, AllocationRow::kTable});
  const int64_t on_clock_ns = input.timeline.origin_ns() + from_ns;
  SeriesSet set(input, from_ns);
  AddSamples(trace, on_clock_ns, set);
  if (std::ranges::any_of(trace.chunks(AllocationRow::kTable),
                          [&](const store::Chunk& chunk) { return chunk.max_ns >= on_clock_ns; })) {
    AddMemory(trace, set);
  }
  return set.Finish();
}

}  // namespace wg::analysis::timeline
