// Sampled counters are stored as series whose values stand until they change. A frame is a stretch
// in which none of a device's series does: one sample, or several that are alike.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "analysis/model_names.h"
#include "store/schema.h"

namespace wg::analysis {

inline bool IsCounter(const store::SampleRow& row) {
  return row.source == "counters" && row.time_ns != kNull;
}

class Frame {
 public:
  struct Series {
    std::string name, unit;
    double value;
  };

  // Takes one device's rows in order of time. If the row ends this frame, `visit` sees it first.
  template <class Visit>
  void Add(const store::SampleRow& row, Visit&& visit) {
    end_ns = row.time_ns;
    if (start_ns != kNull && end_ns > start_ns) visit(*this);
    start_ns = std::max(start_ns, row.time_ns);
    interval_ns = row.interval_ns;
    // Rows mostly come in the order of their series.
    for (size_t tried = 0; tried < series.size(); ++tried) {
      next_ = (next_ + 1) % series.size();
      if (series[next_].name != row.name.view) continue;
      series[next_].value = row.value;
      return;
    }
    if (series.size() < kMostSeries) {
      series.push_back({std::string(row.name.view), std::string(row.unit.view), row.value});
    }
  }

  int64_t length_ns() const { return end_ns - start_ns; }
  // False where samples were lost or not taken.
  bool sampled() const {
    return std::ranges::any_of(series, [](const Series& one) { return !std::isnan(one.value); });
  }

  int64_t start_ns = kNull;
  int64_t end_ns = kNull;
  int64_t interval_ns = kNull;
  std::vector<Series> series;  // Only ever added to.

 private:
  static constexpr size_t kMostSeries = 1024;  // More than any chip counts in a pass.

  size_t next_ = 0;
};

}  // namespace wg::analysis
