#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/table/report.h"
#include "analysis/timeline/timeline.h"
#include "model/selection.h"

namespace wg::analysis::timeline {

// The events of some tracks that overlap a span: a section by name, and one by track.
Report SpanStatistics(const Timeline& timeline, std::span<const Track* const> tracks,
                      int64_t from_ns, int64_t to_ns);

struct Histogram {
  int64_t count = 0;
  TimeSpan durations;
  bool logarithmic = false;
  std::vector<int64_t> edges_ns;  // Rising, and one more than counts, unless there are none.
  std::vector<int64_t> counts;
};

// Of the selected kernels with some names. There are fewer bins where they would be narrower than 1
// ns.
Histogram KernelHistogram(const Selection& selection,
                          const std::function<bool(std::string_view)>& name_matches, int64_t bins,
                          std::optional<bool> logarithmic);

}  // namespace wg::analysis::timeline
