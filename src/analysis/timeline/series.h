// Values over time. Each stands until the next, and a NaN is a break.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/timeline/viewport.h"

namespace wg::analysis::timeline {

class Series {
 public:
  struct Point {
    int64_t time_ns;
    double value;
  };
  // Of some stretch of time. All are NaN if it has no value.
  struct Figures {
    double min = store::kNullReal;
    double max = store::kNullReal;
    double integral = 0;
    double covered_ns = 0;

    double mean() const { return covered_ns > 0 ? integral / covered_ns : min; }
    void Add(const Figures& other);
  };

  Series() = default;
  // The points may be in any order. The last one stands until `end_ns`.
  Series(std::vector<Point> points, int64_t end_ns);

  size_t size() const { return points_.size(); }
  // Those in the span, after the one that stands at its start.
  std::span<const Point> Within(int64_t from_ns, int64_t to_ns) const;
  Figures FiguresOf(int64_t from_ns, int64_t to_ns) const;

 private:
  Figures OfPoint(size_t place, int64_t from_ns, int64_t to_ns) const;

  std::vector<Point> points_;
  int64_t end_ns_ = 0;
  std::vector<Figures> blocks_;
};

}  // namespace wg::analysis::timeline
