// Values over time. Each is an event that lasts until the next, and a NaN is a break.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "analysis/timeline/event_tree.h"
#include "store/cell.h"

namespace wg::analysis::timeline {

inline double ValueOf(const Event& point) { return std::bit_cast<double>(point.label); }

// The figures are NaN where there is no value.
struct SeriesSummary {
  static SeriesSummary Of(std::span<const Event> points);
  void Append(const SeriesSummary& later);
  double mean() const { return covered_ns > 0 ? integral / covered_ns : min; }

  int64_t start_ns = 0;
  int64_t end_ns = 0;
  double min = store::kNullReal;
  double max = store::kNullReal;
  double integral = 0;
  double covered_ns = 0;
};
using Series = EventTree<SeriesSummary>;

class SeriesBuilder {
 public:
  // It keeps the points of `earlier` that come before `from_ns`.
  explicit SeriesBuilder(std::shared_ptr<PieceFile> pieces, const Series& earlier = {},
                         int64_t from_ns = 0);

  // In order of time.
  void Add(int64_t time_ns, double value);
  // The last point stands until `end_ns`.
  Series Finish(int64_t end_ns);

 private:
  void EndLastPoint(int64_t end_ns);

  Series::Builder builder_;
  std::optional<Event> last_;  // Its end is not yet known.
};

}  // namespace wg::analysis::timeline
