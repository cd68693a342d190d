#include "analysis/timeline/series.h"

namespace wg::analysis::timeline {
namespace {

constexpr size_t kBlockPoints = 64;

}  // namespace

void Series::Figures::Add(const Figures& other) {
  min = std::fmin(min, other.min);
  max = std::fmax(max, other.max);
  integral += other.integral;
  covered_ns += other.covered_ns;
}

Series::Series(std::vector<Point> points, int64_t end_ns)
    : points_(std::move(points)), end_ns_(end_ns), blocks_(points_.size() / kBlockPoints) {
  if (!std::ranges::is_sorted(points_, {}, &Point::time_ns)) {
    std::ranges::stable_sort(points_, {}, &Point::time_ns);
  }
  for (size_t i = 0; i < blocks_.size() * kBlockPoints; ++i) {
    blocks_[i / kBlockPoints].Add(OfPoint(i, -kNever, kNever));
  }
}

std::span<const Series::Point> Series::Within(int64_t from_ns, int64_t to_ns) const {
  if (from_ns > end_ns_) return {};
  auto first = std::ranges::upper_bound(points_, from_ns, {}, &Point::time_ns);
  if (first != points_.begin()) --first;
  return {first, std::ranges::lower_bound(first, points_.end(), to_ns, {}, &Point::time_ns)};
}

Series::Figures Series::OfPoint(size_t place, int64_t from_ns, int64_t to_ns) const {
  const auto [time_ns, value] = points_[place];
  if (std::isnan(value)) return {};
  const int64_t until_ns = place + 1 < points_.size() ? points_[place + 1].time_ns : end_ns_;
  const auto ns = static_cast<double>(std::min(until_ns, to_ns) - std::max(time_ns, from_ns));
  return {value, value, value * ns, ns};
}

Series::Figures Series::FiguresOf(int64_t from_ns, int64_t to_ns) const {
  Figures figures;
  const std::span<const Point> points = Within(from_ns, to_ns);
  if (points.empty()) return figures;
  const size_t first = points.data() - points_.data(), last = first + points.size();
  for (size_t i = first; i < last;) {
    // The first and the last point stand for only a part of their time.
    if (i > first && i % kBlockPoints == 0 && i + kBlockPoints < last) {
      figures.Add(blocks_[i / kBlockPoints]);
      i += kBlockPoints;
    } else {
      figures.Add(OfPoint(i++, from_ns, to_ns));
    }
  }
  return figures;
}

}  // namespace wg::analysis::timeline
