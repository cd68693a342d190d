#include "analysis/timeline/stages.h"
#include "base/key_map.h"
#include "model/live_blocks.h"
#include "model/time_order.h"
#include "store/scan.h"

namespace wg::analysis::timeline {
namespace {

// Series in the order of their first points.
class SeriesSet {
 public:
  explicit SeriesSet(const Timeline& timeline) : timeline_(timeline) {}

  // `describe` makes the track of a new series.
  template <class Describe>
  size_t PlaceOf(const Key<6>& key, Describe describe) {
    const auto [found, is_new] = places_.try_emplace(key, tracks_.size());
    if (is_new) {
      tracks_.push_back(describe());
      points_.emplace_back();
    }
    return found->second;
  }
  void Add(size_t place, int64_t time_ns, double value) {
    points_[place].push_back({time_ns - timeline_.origin_ns(), value});
  }
  void Change(size_t place, int64_t time_ns, double by) {
    Add(place, time_ns, (points_[place].empty() ? 0 : points_[place].back().value) + by);
  }

  std::vector<Track> Finish() {
    for (size_t i = 0; i < tracks_.size(); ++i) {
      tracks_[i].series = Series(std::move(points_[i]), timeline_.duration_ns());
    }
    return std::move(tracks_);
  }

 private:
  const Timeline& timeline_;
  KeyMap<6, size_t> places_;
  std::vector<Track> tracks_;
  std::vector<std::vector<Series::Point>> points_;
};

}  // namespace

std::vector<Track> SampleTracks(const Timeline& timeline, const BuildOptions& options) {
  SeriesSet set(timeline);
  store::Scan<store::SampleRow>(timeline.trace(), store::kAllColumns, [&](const auto& row) {
    options.check();
    if (row.time_ns == kNull) return;
    const size_t place = set.PlaceOf(
        {row.device, row.process, row.thread, row.name.id, row.source.id, row.unit.id}, [&] {
          return Track{.key = {TrackKind::kSeries, row.device, row.process, row.thread},
                       .name = std::string(row.name.view),
                       .source = std::string(row.source.view),
                       .unit = std::string(row.unit.view)};
        });
    set.Add(place, row.time_ns, row.value);
  });
  return set.Finish();
}

std::vector<Track> MemoryTracks(const Timeline& timeline, const BuildOptions& options) {
  using store::AllocationRow;
  SeriesSet set(timeline);
  LiveBlocks<size_t> live;
  const auto add = [&](const Timed<AllocationRow>& timed) {
    options.check();
    const AllocationRow& row = timed.row;
    if (row.time_ns == kNull) return;
    live.End(row, [&](size_t series, int64_t bytes) {
      set.Change(series, row.time_ns, -static_cast<double>(bytes));
    });
    if (row.operation == "free" || row.bytes <= 0) return;
    const int64_t device = row.memory == "pinned" ? kNull : row.device;
    const size_t place = set.PlaceOf({device, row.process, row.memory.id}, [&] {
      return Track{
          .key = {TrackKind::kSeries, device, row.process},
          .name = std::string(row.memory.empty() ? "allocated" : row.memory.view) + " memory",
          .source = "memory",
          .unit = "bytes"};
    });
    set.Change(place, row.time_ns, static_cast<double>(row.bytes));
    live.Begin(row, place, row.bytes);
  };
  RowsInOrder<AllocationRow>(timeline.trace(), store::kAllColumns, &AllocationRow::time_ns)
      .ForEach(add);
  return set.Finish();
}

}  // namespace wg::analysis::timeline
