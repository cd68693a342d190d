#include "analysis/timeline/series.h"

#include <cmath>

namespace wg::analysis::timeline {

SeriesSummary SeriesSummary::Of(std::span<const Event> points) {
  SeriesSummary summary{points.front().start_ns, points.back().end_ns};
  for (const Event& point : points) {
    const double value = ValueOf(point), ns = static_cast<double>(point.duration_ns());
    if (std::isnan(value)) continue;
    summary.Append({point.start_ns, summary.end_ns, value, value, value * ns, ns});
  }
  return summary;
}

void SeriesSummary::Append(const SeriesSummary& later) {
  end_ns = later.end_ns;
  // A comparison with NaN is false, so a figure that is still missing takes the other's.
  if (later.min < min || std::isnan(min)) min = later.min;
  if (later.max > max || std::isnan(max)) max = later.max;
  integral += later.integral;
  covered_ns += later.covered_ns;
}

SeriesBuilder::SeriesBuilder(std::shared_ptr<PieceFile> pieces, const Series& earlier,
                             int64_t from_ns)
    : builder_(pieces) {
  Series::Reader reader(earlier);
  if (const size_t kept = reader.CountBefore(from_ns); kept > 0) {
    last_ = reader[kept - 1];
    builder_ = Series::Builder(std::move(pieces), earlier, kept - 1);
  }
}

void SeriesBuilder::EndLastPoint(int64_t end_ns) {
  if (last_) builder_.Add({last_->start_ns, end_ns, last_->label});
}

void SeriesBuilder::Add(int64_t time_ns, double value) {
  EndLastPoint(time_ns);
  last_ = {time_ns, time_ns, std::bit_cast<uint64_t>(value)};
}

Series SeriesBuilder::Finish(int64_t end_ns) {
  EndLastPoint(end_ns);
  return builder_.Finish();
}

}  // namespace wg::analysis::timeline
